"""What a company's own labels teach about which differences between crops matter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import Yardstick

_HALF_TRUST_REPEATS = 50
"""Raising it guards against whitening by chance differences, and needs more labels before whitening helps."""
_MOST_TRUST = 0.9
_IMAGINED_WORTH = 0.25
_LEAST_SPREAD = 0.05
_GROUPS_AT_ONCE = 64
_MISFIT_RATIO = 0.45
"""Of squared distances. Raising it leaves out more wrong labels, and also the hard right ones that teach most."""
_STRANGER_SCORES = (0.5, 0.38)
"""What a product outside the catalogue may score, with no whitening and with full whitening.

Raising them names fewer strangers, and leaves more dim or turned products unknown.
"""


@dataclass(frozen=True)
class Whitening:
    """Crops of one product differ by light, angle and what is beside them. Whitening shrinks those directions.

    `trust` runs from 0, with no two crops of any product, towards 1 with many. At 0, scores are plain cosines.
    """

    trust: float
    centre: Array
    matrix: Array

    @staticmethod
    def fit(groups: Sequence[Vectors], looks: Sequence[Vectors], dimensions: int) -> "Whitening":
        """Each group is one product's examples. Each of `looks` is one product under imagined conditions."""
        repeats = sum(len(group) - 1 for group in groups) + _IMAGINED_WORTH * sum(len(group) - 1 for group in looks)
        if not repeats:
            return Whitening(0, np.zeros(dimensions, np.float32), np.eye(dimensions, dtype=np.float32))
        trust = min(_MOST_TRUST, repeats / (repeats + _HALF_TRUST_REPEATS))
        # Divided by one product more than there are, or a lone product would be centred to nothing.
        centre = trust * np.sum([group.mean(0) for group in groups], axis=0) / (len(groups) + 1)
        matrix, gain = _shrinking([*groups, *looks], trust)
        fitting = _without_misfits(groups, matrix, gain)
        if sum(map(len, fitting)) < sum(map(len, groups)) and any(len(group) > 1 for group in (*fitting, *looks)):
            matrix, _ = _shrinking([*fitting, *looks], trust)
        return Whitening(trust, centre.astype(np.float32), matrix)

    def whitened(self, vectors: Array) -> Array:
        """As unit vectors, whose products are search's scores."""
        return unit((vectors - self.centre) @ self.matrix)

    def directions(self, appearances: Array) -> Array:
        """Whitened, and then taken back, so that a raw vector can be scored against them."""
        offsets = appearances - self.centre
        taken_back = offsets @ self._there_and_back
        return np.asarray(taken_back / np.sqrt(np.vecdot(offsets, taken_back).clip(1e-24))[:, None])

    def lengths(self, vectors: Vectors) -> Array:
        return np.asarray(np.maximum(np.linalg.norm((vectors - self.centre) @ self.matrix, axis=1), 1e-6))

    def yardstick(self, directions: Mapping[str, Array], lengths: Array) -> Yardstick:
        names = sorted(directions)
        rows = np.concatenate([self.matrix[:0], *(directions[name] for name in names)])
        owners = np.array(names, object).repeat([len(directions[name]) for name in names]).tolist()
        return Yardstick(owners, rows, self.centre, lengths, float(np.interp(self.trust, (0, 1), _STRANGER_SCORES)))

    @cached_property
    def _there_and_back(self) -> Array:
        return np.asarray(self.matrix @ self.matrix.T)


def _shrinking(groups: Sequence[Vectors], trust: float) -> tuple[Array, float]:
    """The whitening matrix, and how much each difference weighs in the covariance that it inverts."""
    repeated = [group for group in groups if len(group) > 1]
    differences = np.concatenate([group - group.mean(0) for group in repeated])
    freedom = len(differences) - len(repeated)
    covariance = differences.T @ differences / freedom
    # The floor matters when repeats are copies of one file, whose differences are only rounding.
    even = max(float(np.trace(covariance)), _LEAST_SPREAD) / len(covariance)
    spreads, directions = np.linalg.eigh(covariance)
    return (directions / np.sqrt(trust * spreads / even + 1 - trust)).astype(np.float32), trust / even / freedom


def _without_misfits(groups: Sequence[Vectors], matrix: Array, gain: float) -> list[Vectors]:
    """One wrong label would shrink the very direction that parts its two products.

    So an example is left out if, without it, it would lie clearly nearer another product's mean than its own. The
    Sherman-Morrison formula gives those distances with no further fit.
    """
    means, sizes = np.stack([group.mean(0) for group in groups]) @ matrix, np.array(list(map(len, groups)))
    squares, fitting = np.square(means).sum(1), list(groups)
    repeated = np.flatnonzero(sizes > 1)
    for some in np.array_split(repeated, 1 + len(repeated) // _GROUPS_AT_ONCE) if len(repeated) else ():
        points, numbers = np.concatenate([groups[one] for one in some]) @ matrix, some.repeat(sizes[some])
        share = (sizes[numbers, None] / (sizes[numbers, None] - 1)).astype(np.float32)
        offsets, towards = points - means[numbers], points @ means.T
        own = np.square(offsets).sum(1, keepdims=True)
        restoring = gain * share / np.maximum(1 - gain * share * own, 1e-3)
        along = (offsets * points).sum(1, keepdims=True) - towards + (means[some] @ means.T).repeat(sizes[some], 0)
        distances = np.square(points).sum(1, keepdims=True) - 2 * towards + squares + restoring * along**2
        distances[np.arange(len(numbers)), numbers] = np.inf
        fits = distances.min(1) > _MISFIT_RATIO * (share**2 * (own + restoring * own**2))[:, 0]
        for number, kept in zip(some, np.split(fits, sizes[some].cumsum()[:-1]), strict=True):
            fitting[number] = groups[number][kept]
    return fitting
