"""Vectors held in memory, and searched by one matrix product."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns

_MOST_SCORES_AT_ONCE = 2**24
_BLOCK_ROWS = 2048
"""So many stay in the processor's cache between being widened and being multiplied."""


@dataclass(frozen=True)
class VectorTable:
    """`directions` are 16-bit integers: half the memory of floats, and cosines that are right to about 0.00001.

    It never changes, so any number of threads may search it.
    """

    sources: Array
    product_ids: Array
    directions: Array

    @staticmethod
    def of(sources: Sequence[str], product_ids: Sequence[str], vectors: Array) -> "VectorTable":
        directions = np.empty(vectors.shape, np.int16)
        for rows in _blocks(len(vectors)):
            directions[rows] = np.rint(unit(vectors[rows].astype(np.float32)) * np.iinfo(np.int16).max)
        return VectorTable(_shared(sources), _shared(product_ids), directions)

    def replaced(self, sources: Container[str], new: "VectorTable") -> "VectorTable":
        """Without the rows of those sources, and with `new`'s."""
        kept = [row for row, source in enumerate(self.sources.tolist()) if source not in sources]
        if not kept:
            return new
        directions = np.empty((len(kept) + len(new.sources), self.directions.shape[1]), np.int16)
        # With any other mode, `take` copies twice.
        self.directions.take(kept, 0, directions[: len(kept)], "clip")
        directions[len(kept) :] = new.directions.reshape(-1, directions.shape[1])
        return VectorTable(
            np.append(self.sources[kept], new.sources), np.append(self.product_ids[kept], new.product_ids), directions
        )

    def nearest(self, queries: Vectors, limit: int) -> list[list[str]]:
        """For each query, the products of the `limit` rows nearest by cosine, best first."""
        step = max(1, _MOST_SCORES_AT_ONCE // max(1, len(self.directions)))
        columns = (best_columns(self._scores(queries[rows]), limit) for rows in _blocks(len(queries), step))
        return [names for some in columns for names in self.product_ids[some].tolist()]

    def _scores(self, queries: Vectors) -> Array:
        scores = np.empty((len(queries), len(self.directions)), np.float32)
        for rows in _blocks(len(self.directions)):
            np.matmul(queries, self.directions[rows].astype(np.float32).T, out=scores[:, rows])
        return scores


def _blocks(length: int, step: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(first, first + step) for first in range(0, length, step)]


def _shared(names: Sequence[str]) -> Array:
    """Equal names become one object."""
    first: dict[str, str] = {}
    return np.array([first.setdefault(name, name) for name in names], object)
