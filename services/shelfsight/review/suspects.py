"""Finds labels whose crop looks more like another product, once the crop itself is left out of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.vectors import unit
from shelfsight.search.appearances import appearance_means
from shelfsight.search.whitening import Whitening

LEAST_LEAD = 0.05
"""Raising it lists fewer right labels, and misses more wrong ones between close look-alikes."""
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Misfit:
    """`lead` is how much higher the suggested product scores than the labelled one."""

    row: int
    suggested: str
    lead: float


def find_misfits(product_ids: Sequence[str], vectors: Array, labelled: int, whitening: Whitening) -> list[Misfit]:
    """Among the first `labelled` rows, worst first. The rest are pack shots. A product's only example is not judged."""
    names, numbers = np.unique(product_ids, return_inverse=True)
    if len(names) < 2:
        return []
    rows_of = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    whitened, own = whitening.whitened(vectors), np.full(len(vectors), np.inf)
    means = [appearance_means(vectors[rows]) for rows in rows_of]
    for rows, own_means in zip(rows_of, means, strict=True):
        if len(rows) > 1:
            own[rows] = _scores_without_self(vectors[rows], own_means, whitening)
    owners, directions = np.repeat(np.arange(len(names)), list(map(len, means))), whitening.whitened(np.vstack(means))
    misfits = []
    for rows in np.array_split(np.arange(labelled), 1 + labelled // _ROWS_AT_ONCE):
        scores = np.where(numbers[rows, None] == owners, -1, whitened[rows] @ directions.T)
        for row, rival, lead in zip(rows.tolist(), owners[scores.argmax(1)], scores.max(1) - own[rows], strict=True):
            if lead >= LEAST_LEAD:
                misfits.append(Misfit(row, str(names[rival]), round(float(lead), 3)))
    return sorted(misfits, key=lambda misfit: -misfit.lead)


def _scores_without_self(vectors: Array, means: Array, whitening: Whitening) -> Array:
    members = (vectors @ unit(means).T).argmax(1)[:, None] == np.arange(len(means))
    whitened, looks = whitening.whitened(vectors), members.argmax(1)
    others = members.sum(0)[looks] - 1
    rest = ((members.T @ vectors)[looks] - vectors) / np.maximum(others, 1)[:, None]
    in_own_look = np.where(others, (whitened * whitening.whitened(rest)).sum(1), -1)
    return np.asarray(np.where(members, in_own_look[:, None], whitened @ whitening.whitened(means).T).max(1))
