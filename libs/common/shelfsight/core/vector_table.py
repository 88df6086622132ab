"""Vectors held in memory, and searched by comparing each query with all of them."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns

ByteProduct: TypeAlias = Callable[[Array, Array], Array]
"""A matrix of uint8 times one of int8, as int32."""

_MOST_SCORES_AT_ONCE = 2**24
_BLOCK_ROWS = 2048
"""So many stay in the processor's cache between being widened and being multiplied."""
_LARGE_ROWS = 8192
_SPARE_ROWS = 14
"""High bytes give a cosine to about 0.002, so this many rows more than are wanted are scored again in full."""
_LARGEST_QUERY_BYTE = 63
"""Processors without VNNI add pairs of products in 16 bits, which larger ones would overflow."""
_ZERO = 128


@dataclass(frozen=True)
class VectorTable:
    """Each number of a unit vector is a `high` and a `low` byte, which together give cosines to about 0.00001.

    It never changes, so any number of threads may search it.
    """

    sources: Array
    product_ids: Array
    high: Array
    low: Array

    @staticmethod
    def of(sources: Sequence[str], product_ids: Sequence[str], vectors: Array) -> "VectorTable":
        high, low = np.empty((2, *vectors.shape), np.uint8)
        for rows in _blocks(len(vectors)):
            numbers = np.rint((unit(vectors[rows]) * (_ZERO - 1) + _ZERO) * 256).astype(np.uint16)
            high[rows], low[rows] = numbers >> 8, numbers
        return VectorTable(_shared(sources), _shared(product_ids), high, low)

    @property
    def size_bytes(self) -> int:
        return self.high.nbytes + self.low.nbytes

    def replaced(self, sources: Container[str], new: "VectorTable") -> "VectorTable":
        """Without the rows of those sources, and with `new`'s."""
        kept = np.flatnonzero([source not in sources for source in self.sources.tolist()])
        if not len(kept):
            return new
        return VectorTable(**{name: _joined(own, kept, getattr(new, name)) for name, own in vars(self).items()})

    def nearest(self, queries: Vectors, limit: int, byte_product: ByteProduct | None = None) -> list[list[str]]:
        """For each query, the products of the `limit` rows nearest by cosine, best first.

        With a `byte_product`, a large table is first sifted by its high bytes.
        """
        found = []
        for some in _blocks(len(queries), max(1, _MOST_SCORES_AT_ONCE // max(1, len(self.high)))):
            if byte_product and len(self.high) > _LARGE_ROWS:
                rows = self._sifted(queries[some], limit, byte_product)
            else:
                rows = best_columns(self._scores(queries[some]), limit)
            found += self.product_ids[rows].tolist()
        return found

    def _scores(self, queries: Vectors) -> Array:
        scores = np.empty((len(queries), len(self.high)), np.float32)
        for rows in _blocks(len(self.high)):
            np.matmul(queries, self._directions(rows).T, out=scores[:, rows])
        return scores

    def _sifted(self, queries: Vectors, limit: int, byte_product: ByteProduct) -> Array:
        scaled = queries.T * (_LARGEST_QUERY_BYTE / np.abs(queries).max(1).clip(1e-9))
        # The bytes' offset adds the same to all of a query's scores.
        rough = byte_product(self.high, np.rint(scaled).astype(np.int8, order="C"))
        rows = best_columns(rough.T, limit + _SPARE_ROWS)
        scores = np.stack([self._directions(own) @ query for own, query in zip(rows, queries, strict=True)])
        return np.take_along_axis(rows, best_columns(scores, limit), 1)

    def _directions(self, rows: Array | slice) -> Array:
        numbers = (self.high[rows] ^ _ZERO).astype(np.uint16) << 8 | self.low[rows]
        return np.asarray(numbers.view(np.int16), np.float32)


def _blocks(length: int, step: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(first, first + step) for first in range(0, length, step)]


def _joined(old: Array, kept: Array, new: Array) -> Array:
    joined = np.empty((len(kept) + len(new), *old.shape[1:]), old.dtype)
    # With any other mode, `take` copies twice.
    old.take(kept, 0, joined[: len(kept)], "clip")
    joined[len(kept) :] = new.reshape(-1, *old.shape[1:])
    return joined


def _shared(names: Sequence[str]) -> Array:
    """Equal names become one object."""
    first: dict[str, str] = {}
    return np.array([first.setdefault(name, name) for name in names], object)
