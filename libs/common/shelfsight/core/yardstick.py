"""Search's measure of likeness, in a form that travels with a frame, and the confidence that its scores give."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.messages import to_matrix, to_rows
from shelfsight.v1 import events_pb2

_TEMPERATURE = 0.03
_WIDE_ROW = 100


@dataclass(frozen=True)
class Yardstick:
    """`owners` names the product of each row of `directions`, in sorted order. `lengths` has one for each facing.

    `voters` has, for each facing, the products of the store's nearest labelled crops.
    """

    owners: list[str]
    directions: Array
    centre: Array
    lengths: Array
    stranger_score: float
    voters: Sequence[Sequence[str]] = ()
    lone_products: frozenset[str] = frozenset()
    stranger_shifts: Sequence[float] = ()

    @cached_property
    def product_ids(self) -> list[str]:
        """What the columns of `scores` stand for."""
        return list(dict.fromkeys(self.owners))

    @cached_property
    def columns(self) -> dict[str, int]:
        return {product_id: column for column, product_id in enumerate(self.product_ids)}

    def scores(self, vectors: Vectors, facings: Array | slice = slice(None)) -> Array:
        """Each vector is a facing's own, or one that is to be compared with that facing's."""
        if not self.owners:
            return np.zeros((len(vectors), 0), np.float32)
        products = self.directions @ (vectors - self.centre).T
        starts, counts = self._rows_of_products
        best = products[starts]
        # Most products have few rows. `maximum.reduceat` pays for each product, and is several times slower.
        for later in range(1, counts.max()):
            longer = np.flatnonzero(counts > later)
            best[longer] = np.maximum(best[longer], products[starts[longer] + later])
        return np.asarray(np.divide(best.T, self.lengths[facings, None], order="C"))

    @cached_property
    def _rows_of_products(self) -> tuple[Array, Array]:
        """Each one's first, and how many it has."""
        counts = np.bincount([self.columns[owner] for owner in self.owners])
        return counts.cumsum() - counts, counts

    def stranger_scores(self, facings: Array | slice = slice(None)) -> Array:
        """A column, of what "none of these" scores for each facing."""
        shifts = np.array(self.stranger_shifts) if self.stranger_shifts else np.zeros(len(self.lengths))
        return np.asarray(self.stranger_score + shifts[facings, None])

    def confidences(self, scores: Array, facings: Array | slice = slice(None)) -> Array:
        """Each row's best score as a share of a softmax over the row and "none of these"."""
        rivals = np.hstack([scores, self.stranger_scores(facings)]) - scores.max(1, keepdims=True)
        return np.asarray(1 / np.exp(np.minimum(rivals / _TEMPERATURE, 50)).sum(1))

    def only(self, product_ids: Container[str]) -> "Yardstick":
        rows = [row for row, owner in enumerate(self.owners) if owner in product_ids]
        return replace(self, owners=[self.owners[row] for row in rows], directions=self.directions[rows])

    def to_message(self) -> events_pb2.Yardstick:
        return events_pb2.Yardstick(
            product_ids=self.owners,
            directions=to_matrix(self.directions),
            centre=self.centre.tolist(),
            lengths=self.lengths.tolist(),
            stranger_score=self.stranger_score,
            votes=[self.columns.get(name, -1) for names in self.voters for name in names],
            stranger_shifts=self.stranger_shifts,
            lone_products=sorted(self.lone_products.intersection(self.owners)),
        )

    @staticmethod
    def from_message(message: events_pb2.Yardstick) -> "Yardstick":
        centre, lengths = np.array(message.centre, np.float32), np.array(message.lengths, np.float32)
        owners = list(message.product_ids)
        votes = np.array(message.votes, int).reshape(len(lengths), -1) if message.votes else np.zeros((0, 0), int)
        voters = np.array([*dict.fromkeys(owners), ""], object)[votes].tolist()
        directions, lone = to_rows(message.directions), frozenset(message.lone_products)
        return Yardstick(
            owners, directions, centre, lengths, message.stranger_score, voters, lone, message.stranger_shifts[:]
        )


def best_columns(scores: Array, count: int) -> Array:
    """Of each row, best first."""
    if scores.shape[1] <= count:
        return np.argsort(-scores, axis=1, kind="stable")
    if scores.shape[1] > _WIDE_ROW * count:
        few = _contenders(scores, count)
    else:
        few = np.sort(np.argpartition(-scores, count, axis=1)[:, :count], axis=1)
    return np.take_along_axis(few, best_columns(np.take_along_axis(scores, few, 1), count), 1)


def _contenders(scores: Array, count: int) -> Array:
    """A row's best columns lie in the `count` groups that have the highest maxima, and those are quick to find."""
    rows, columns = scores.shape
    size = isqrt(columns // count)
    groups = columns // size
    maxima = scores[:, : size * groups].reshape(rows, size, groups).max(1)
    best = np.sort(np.argpartition(-maxima, count, axis=1)[:, :count], axis=1)
    members = (groups * np.arange(size)[:, None] + best[:, None]).reshape(rows, size * count)
    return np.hstack([members, np.tile(np.arange(size * groups, columns), (rows, 1))])
