"""The vector index port as one exact matrix product, inside this process."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.ports import Neighbours

_MOST_SCORES_AT_ONCE = 2**24


@dataclass(frozen=True)
class _Table:
    """Vectors sorted by product. Product `i` begins at row `starts[i]`."""

    product_ids: Array
    starts: Array
    vectors: Vectors


class ExactIndex:
    def __init__(self) -> None:
        self._added: dict[str, list[tuple[Array, Vectors]]] = defaultdict(list)
        self._tables: dict[str, _Table] = {}

    def add(self, company: str, product_ids: Sequence[str], vectors: Vectors) -> None:
        if len(product_ids):
            self._added[company].append((np.array(product_ids), vectors))
            self._tables.pop(company, None)

    def nearest_products(self, company: str, queries: Vectors, limit: int) -> Neighbours:
        if company not in self._added:
            return Neighbours(np.zeros((len(queries), 0), np.float32), np.zeros((len(queries), 0), str))
        table = self._table(company)
        limit = min(limit, len(table.starts))
        scores, products = np.empty((len(queries), limit), np.float32), np.empty((len(queries), limit), np.intp)
        step = max(1, _MOST_SCORES_AT_ONCE // len(table.vectors))
        for first in range(0, len(queries), step):
            rows = slice(first, first + step)
            best = queries[rows] @ table.vectors.T
            if len(table.starts) < len(table.vectors):
                best = np.maximum.reduceat(best, table.starts, axis=1)
            products[rows] = np.argpartition(best, -limit, axis=1)[:, -limit:]
            scores[rows] = np.take_along_axis(best, products[rows], 1)
        order = np.argsort(-scores, axis=1, kind="stable")
        return Neighbours(
            np.take_along_axis(scores, order, 1), table.product_ids[np.take_along_axis(products, order, 1)]
        )

    def _table(self, company: str) -> _Table:
        if company not in self._tables:
            product_ids, vectors = (np.concatenate(parts) for parts in zip(*self._added[company], strict=True))
            order = np.argsort(product_ids, kind="stable")
            product_ids, vectors = product_ids[order], vectors[order]
            self._added[company] = [(product_ids, vectors)]
            self._tables[company] = _Table(*np.unique(product_ids, return_index=True), vectors)
        return self._tables[company]
