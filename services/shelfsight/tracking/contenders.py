"""The few products that each track may be, and arithmetic on them alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.naming import CANDIDATES
from shelfsight.core.yardstick import best_columns
from shelfsight.tracking.sightings import Sightings


@dataclass(frozen=True)
class Contenders:
    """`columns` has a row for each track, of its candidates' columns among the yardstick's products.

    The methods take a matrix with a column for each product, and give one with a column for each candidate.
    """

    columns: Array
    seen: Sightings

    def pick(self, values: Array) -> Array:
        return np.asarray(values[np.arange(len(values))[:, None], self.columns])

    def best_rivals(self, values: Array) -> Array:
        """The row's largest value in any other column, or 0."""
        rows, best = np.arange(len(values)), values.argmax(1)
        others = values.copy()
        others[rows, best] = 0
        return np.maximum(0, np.where(self.columns == best[:, None], others.max(1)[:, None], values[rows, best, None]))

    def margins(self, scores: Array) -> Array:
        return np.asarray(self.pick(scores) - self.best_rivals(scores))

    def ranks(self, scores: Array) -> Array:
        """From 0, with one last rank for all that would not be candidates by these scores."""
        hits = self.columns[:, :, None] == best_columns(scores, CANDIDATES)[:, None]
        return np.where(hits.any(2), hits.argmax(2), CANDIDATES)

    def mentions(self, names: Sequence[Sequence[str]]) -> Array:
        """How often each track's list holds each of its candidates."""
        tracks = np.repeat(np.arange(len(names)), list(map(len, names)))
        hits, places = np.nonzero(self.columns[tracks] == self.seen.columns_of(chain.from_iterable(names))[:, None])
        cells = tracks[hits] * self.columns.shape[1] + places
        return np.bincount(cells, minlength=self.columns.size).reshape(self.columns.shape)

    def best_by_product(self, tracks: Array, owners: Array, values: Array) -> Array:
        """A column for each product: the largest of the values that pair it with the track, or 0 if none does."""
        # The extra column takes the owners that have none.
        best = np.full((len(self.columns), len(self.seen.yardstick.columns) + 1), np.nan, np.float32)
        np.fmax.at(best, (tracks, owners), values)
        return np.where(np.isnan(best), 0, best)[:, :-1]
