"""Batches for the embedder: whole families of rendered look-alikes, beside real crops."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Array, Pixels, Vectors
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.views import pack_shot, reshelved, shelf_view
from shelfsight.training.embedder.network import HALF_SIZE
from shelfsight.training.long_tail.draws import Draws, blended
from shelfsight.training.long_tail.strategy import Strategy
from shelfsight.training.recolour import recoloured
from shelfsight.vision.crops import cut, loosely_cut

View: TypeAlias = tuple[Pixels, Array]
"""A picture, and the product's box in it."""

_FAMILY_SIZE = 3
_USES_PER_FAMILY = 3
_FAMILIES_KEPT = 4000
_UNNAMED_SHARE = 0.33
_CROPS_PER_NAME = 3
_NAMED_WOBBLE = 0.1
_RESHELVED_SHARE = 0.4
_UNTAUGHT = np.zeros(HALF_SIZE, np.float32)


@dataclass(frozen=True)
class RealCrops:
    """`named` lists the positions in `views` of each known product's crops, and `unnamed` those of each photo's."""

    views: Sequence[View]
    named: Sequence[Sequence[int]]
    unnamed: Sequence[Sequence[int]]

    @property
    def labelled(self) -> Array:
        """The positions of all the named crops, product by product."""
        return np.concatenate(self.named)

    @property
    def labels(self) -> Array:
        """The number of each one's product."""
        return np.repeat(np.arange(len(self.named)), list(map(len, self.named)))


@dataclass(frozen=True)
class _Class:
    """`origin` stands for the family, name or photo that the crops came from."""

    crops: list[Pixels]
    taught: list[Array]
    origin: int


@dataclass(frozen=True)
class EmbedderBatches:
    """With a `strategy`, labelled crops are drawn one by one as it says, and not three to a product."""

    materials: Materials
    real: RealCrops
    taught: Vectors
    batch_size: int
    side_px: int
    labelled_share: float
    strategy: Strategy | None

    def __call__(self, seed: int) -> Iterator[dict[str, Array]]:
        if self.strategy:
            return self._with_draws(self.strategy, Random(seed))
        names = min(len(self.real.named), round(self.batch_size * self.labelled_share / _CROPS_PER_NAME))
        return self._in_classes(self.batch_size, names, Random(seed))

    def _with_draws(self, strategy: Strategy, rng: Random) -> Iterator[dict[str, Array]]:
        labelled, count = self.real.labelled, max(2, round(self.batch_size * self.labelled_share))
        draws = Draws(self.real.labels, strategy, count).batches(np.random.default_rng(rng.getrandbits(32)))
        for batch, draw in zip(self._in_classes(self.batch_size - count, 0, rng), draws, strict=True):
            drawn = self._real_class(labelled[draw["positions"]].tolist(), 0, rng, _NAMED_WOBBLE)
            for part, rows in (("crops", drawn.crops), ("taught", drawn.taught)):
                batch[part] = np.concatenate([batch[part], blended(np.stack(rows), draw)])
            yield batch | draw

    def _in_classes(self, size: int, names: int, rng: Random) -> Iterator[dict[str, Array]]:
        unnamed_share = min(_UNNAMED_SHARE, 1 - self.labelled_share)
        photos = min(len(self.real.unnamed), round(self.batch_size * unnamed_share / 2))
        family_count = max(1, (size - names * _CROPS_PER_NAME - photos * 2) // (2 * _FAMILY_SIZE))
        families = deque((self._render_family(rng) for _ in range(4 * family_count)), maxlen=_FAMILIES_KEPT)
        while True:
            families += [self._render_family(rng) for _ in range(-(-family_count // _USES_PER_FAMILY))]
            classes = [
                _Class([self._cut(view, rng, 0.04) for view in rng.sample(views, 2)], [_UNTAUGHT] * 2, origin)
                for origin, family in rng.sample(families, family_count)
                for views in family
            ]
            for positions in rng.sample(self.real.named, names):
                chosen = rng.choices(positions, k=_CROPS_PER_NAME)
                classes.append(self._real_class(chosen, positions[0], rng, _NAMED_WOBBLE))
            # One crop from each photo, as two from one shelf are often the same product.
            for positions in rng.sample(self.real.unnamed, photos):
                position = rng.choice(positions)
                classes.append(self._real_class([position] * 2, positions[0], rng, wobble=0.07))
                if rng.random() < _RESHELVED_SHARE:
                    classes[-1].crops[1] = self._cut(reshelved(cut(*self.real.views[position]), rng), rng, 0.03)
            yield {
                "crops": np.stack([crop for one in classes for crop in one.crops]),
                "taught": np.stack([vector for one in classes for vector in one.taught]),
                "classes": np.array([number for number, one in enumerate(classes) for _ in one.crops]),
                "origins": np.array([one.origin for one in classes]),
            }

    def _render_family(self, rng: Random) -> tuple[int, list[list[View]]]:
        family = invent_family(rng, self.materials, flavours=_FAMILY_SIZE, detail_px=128)
        return rng.getrandbits(62), [
            [
                pack_shot(product, 120, rng) if rng.random() < 0.7 else shelf_view(product, family, rng),
                shelf_view(product, family, rng),
                shelf_view(product, family, rng),
            ]
            for product in family
        ]

    def _real_class(self, positions: list[int], origin: int, rng: Random, wobble: float) -> _Class:
        crops = []
        for position in positions:
            pixels, box = self.real.views[position]
            if rng.random() < 0.5:
                pixels = photograph(pixels, rng, rng.uniform(0.2, 0.7))
            crops.append(self._cut((pixels, box), rng, wobble))
        return _Class(crops, list(self.taught[positions]), origin)

    def _cut(self, view: View, rng: Random, wobble: float) -> Pixels:
        corners = np.random.default_rng(rng.getrandbits(32))
        return recoloured(loosely_cut(*view, self.side_px, wobble * rng.uniform(0.3, 1.3), corners), rng)
