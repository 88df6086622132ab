"""What a company's own labels teach: which differences between crops matter, and how each product looks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit

_HALF_TRUST_REPEATS = 50
"""Raising it guards against whitening by chance differences, and needs more labels before whitening helps."""
_MOST_TRUST = 0.9
_IMAGINED_WORTH = 0.25
_LEAST_SPREAD = 0.05
_SAME_APPEARANCE = 0.55
"""Raising it keeps a redesign or a side view apart from the front, and averages less noise away."""
_MOST_APPEARANCES = 8


@dataclass(frozen=True)
class Rescoring:
    """Crops of one product differ by light, angle and what is beside them. Whitening shrinks those directions.

    `trust` runs from 0, with no two crops of any product, towards 1 with many. At 0, scores are plain cosines.
    """

    trust: float
    centre: Array
    whitening: Array | None
    appearances: dict[str, Vectors]

    @staticmethod
    def fit(product_ids: Sequence[str], vectors: Vectors, looks: Sequence[Vectors] = ()) -> "Rescoring":
        """Each of `looks` is one picture under imagined conditions. They teach the whitening, and name nothing."""
        names, owners, counts = np.unique(product_ids, return_inverse=True, return_counts=True)
        groups = np.split(vectors[np.argsort(owners, kind="stable")], np.cumsum(counts)[:-1])
        means = [appearance_means(group) for group in groups]

        repeats = len(vectors) - len(names) + _IMAGINED_WORTH * sum(len(group) - 1 for group in looks)
        trust = min(_MOST_TRUST, repeats / (repeats + _HALF_TRUST_REPEATS))
        # Divided by one product more than there are, or a lone product would be centred to nothing.
        centre = trust * np.sum([group.mean(0) for group in groups], axis=0) / (len(names) + 1)
        whitening = _whitening([group for group in (*groups, *looks) if len(group) > 1], trust) if repeats else None
        projected = _project(np.concatenate(means), centre, whitening)
        appearances = np.split(projected, np.cumsum([len(own) for own in means])[:-1])
        return Rescoring(trust, centre, whitening, dict(zip(names.tolist(), appearances, strict=True)))

    def scores(self, queries: Vectors, shortlists: Array) -> Array:
        """The whitened cosine from each query to the nearest appearance of each product on its shortlist."""
        names, columns = np.unique(shortlists, return_inverse=True)
        appearances = [self.appearances[name] for name in names.tolist()]
        cosines = _project(queries, self.centre, self.whitening) @ np.concatenate(appearances).T
        starts = np.cumsum([0, *map(len, appearances[:-1])])
        return np.take_along_axis(np.maximum.reduceat(cosines, starts, axis=1), columns, 1)


def appearance_means(crops: Vectors) -> Array:
    """One mean for each distinct look of a product. The crop that fits worst starts a new one."""
    if len(crops) == 1:
        return crops
    means = crops.mean(0, keepdims=True)
    for _ in range(_MOST_APPEARANCES - 1):
        fit = (crops @ means.T).max(1)
        if fit.min() >= _SAME_APPEARANCE:
            break
        means = np.vstack([means, crops[fit.argmin()]])
        for _ in range(3):
            nearest = (crops @ unit(means).T).argmax(1)
            means = np.stack([crops[nearest == look].mean(0) for look in np.unique(nearest)])
    return np.asarray(means)


def _whitening(groups: Sequence[Vectors], trust: float) -> Array:
    differences = np.concatenate([group - group.mean(0) for group in groups])
    covariance = differences.T @ differences / (len(differences) - len(groups))
    # The floor matters when repeats are copies of one file, whose differences are only rounding.
    even = max(float(np.trace(covariance)), _LEAST_SPREAD) / len(covariance)
    spreads, directions = np.linalg.eigh(covariance)
    return np.asarray(directions / np.sqrt(trust * spreads + (1 - trust) * even), np.float32)


def _project(vectors: Array, centre: Array, whitening: Array | None) -> Vectors:
    return unit(vectors if whitening is None else (vectors - centre) @ whitening)
