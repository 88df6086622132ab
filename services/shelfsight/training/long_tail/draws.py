"""Which photos go into each batch, and how they are blended."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.training.long_tail.strategy import Strategy

_MIXUP_ALPHA = 0.2


@dataclass(frozen=True)
class Draws:
    """`labels` holds the class of every training photo."""

    labels: Array
    strategy: Strategy
    batch_size: int

    def batches(self, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
        for positions in self._positions(rng):
            own_share = rng.beta(_MIXUP_ALPHA, _MIXUP_ALPHA) if self.strategy.mixup else 1
            yield {"positions": positions, "labels": self.labels[positions], "own_share": np.array([own_share], "f4")}

    def _positions(self, rng: np.random.Generator) -> Iterator[Array]:
        count = len(self.labels)
        chances = np.bincount(self.labels)[self.labels] ** (self.strategy.sampling_power - 1)
        waiting = np.zeros(0, np.int64)
        while True:
            while len(waiting) < self.batch_size:
                plain = self.strategy.sampling_power == 1
                epoch = rng.choice(count, count, replace=not plain, p=None if plain else chances / chances.sum())
                waiting = np.concatenate([waiting, epoch])
            yield waiting[: self.batch_size]
            waiting = waiting[self.batch_size :]


def blended(rows: Array, draw: dict[str, Array]) -> Array:
    """Mixup: each row becomes `own_share` itself, and the rest the row before it."""
    if (own_share := draw["own_share"]) == 1:
        return rows
    mixed = own_share * rows + (1 - own_share) * np.roll(rows, 1, 0)
    return np.asarray(np.rint(mixed) if rows.dtype == np.uint8 else mixed, rows.dtype)
