"""Learns what sets each labelled product apart from the packs that its labellers passed over.

A score says how like a product a crop is, and a rival brand in the same colours scores well too. Bystanders, the
unlabelled packs in labelled photos, show what such rivals look like.
"""

from dataclasses import dataclass, replace

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.ports import Examples
from shelfsight.core.yardstick import Yardstick
from shelfsight.search.whitening import Whitening

LEAST_LABELS = 8
_LEAST_BYSTANDERS = 100
_SURELY_KNOWN = 0.62
"""A bystander that scores more against a product's mean is that product, left unlabelled."""
_MOST_PASSED_OVER = 0.5
"""For each label. With more, the other bystanders must include the product's own harder views, so it gets no screen."""
_RIDGE = 1.5
_LEAST_RESPONSE = 0.25
"""Under it, a product's labels do not agree well enough to screen by."""
_SCORE_WEIGHT, _PASS_MARK = 0.3, 0.465
"""For a crop's response, plus its search score so weighted. Raising the mark names fewer strangers and products."""
_STEEPNESS = 0.3
_MOST_SHIFT = (-0.12, 0.3)


@dataclass(frozen=True)
class Screen:
    """A ridge regression for each product, of its own crops against all the rest.

    Each is scaled so that a labelled crop, if left out of the fit, would give 1.
    """

    whitening: Whitening
    weights: dict[str, Array]

    @staticmethod
    def fit(examples: Examples, bystanders: Vectors, whitening: Whitening) -> "Screen":
        names, numbers, counts = np.unique(examples.product_ids, return_inverse=True, return_counts=True)
        if len(bystanders) < _LEAST_BYSTANDERS or counts.max(initial=0) < LEAST_LABELS:
            return Screen(whitening, {})
        known, others = _inputs(examples.vectors, whitening), _inputs(bystanders, whitening)
        sums = np.zeros((len(names), known.shape[1]), np.float32)
        np.add.at(sums, numbers, known)
        means = sums[:, :-1] / np.linalg.norm(sums[:, :-1], axis=1, keepdims=True).clip(1e-6)
        likeness = others[:, :-1] @ means.T
        is_known = likeness.max(1) >= _SURELY_KNOWN
        others, passed_over = others[~is_known], np.bincount(likeness.argmax(1)[is_known], minlength=len(names))
        if len(others) < _LEAST_BYSTANDERS:
            return Screen(whitening, {})
        inverse = np.linalg.inv(known.T @ known + others.T @ others + _RIDGE * np.eye(known.shape[1], dtype=np.float32))
        weights, leverage = sums @ inverse, ((known @ inverse) * known).sum(1)
        left_out = ((known * weights[numbers]).sum(1) - leverage) / (1 - leverage)
        usual = np.bincount(numbers, left_out) / counts
        usable = np.flatnonzero(
            (counts >= LEAST_LABELS) & (usual >= _LEAST_RESPONSE) & (passed_over <= _MOST_PASSED_OVER * counts)
        )
        return Screen(whitening, {str(names[one]): weights[one] / usual[one] for one in usable})

    def applied(self, yardstick: Yardstick, vectors: Vectors, scores: Array) -> Yardstick:
        """Where a crop is just at its best product's pass mark, a stranger now scores as much as that product."""
        if not self.weights.keys() & yardstick.columns:
            return yardstick
        shifts = np.zeros(len(vectors))
        favourites = [yardstick.product_ids[column] for column in scores.argmax(1)]
        if rows := [row for row, name in enumerate(favourites) if name in self.weights]:
            weights = np.stack([self.weights[favourites[row]] for row in rows])
            responses = (_inputs(vectors[rows], self.whitening) * weights).sum(1)
            best = scores[rows].max(1)
            surplus = responses + _SCORE_WEIGHT * best - _PASS_MARK
            shifts[rows] = best - yardstick.stranger_score - _STEEPNESS * surplus
        return replace(yardstick, stranger_shifts=shifts.clip(*_MOST_SHIFT).tolist())


def _inputs(vectors: Vectors, whitening: Whitening) -> Array:
    return np.pad(whitening.whitened(vectors), ((0, 0), (0, 1)), constant_values=1)
