"""Products stand in runs of one size, and false boxes mostly stand alone."""

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import centres, sizes

_PULL = 0.4
"""Raising it finds more faint members of a run, and more rows of price cards too."""
_TOLERANCE = 0.3
_LEAST_NEIGHBOUR_SCORE = 0.2
_CHUNK = 128


def weigh_by_neighbours(boxes: Boxes, scores: Array) -> Array:
    """A box gains from a surer one of its size beside it. With none beside it, a doubtful box loses."""
    neighbour = _best_neighbour_scores(boxes, scores)
    raised = scores + _PULL * np.clip(neighbour - scores, 0, scores)
    return np.asarray(raised * (1 - _PULL * (1 - raised) * (neighbour < _LEAST_NEIGHBOUR_SCORE)))


def _best_neighbour_scores(boxes: Boxes, scores: Array) -> Array:
    middle, size = centres(boxes), sizes(boxes)
    downwards = np.argsort(middle[:, 1])
    best = np.zeros_like(scores)
    # A band of the photo at a time, which keeps a frame of thousands near linear.
    for first in range(0, len(boxes), _CHUNK):
        own = downwards[first : first + _CHUNK]
        reach = _TOLERANCE * size[own, 1].max()
        near = (middle[:, 1] > middle[own[0], 1] - reach) & (middle[:, 1] < middle[own[-1], 1] + reach)
        steps = np.abs(middle[own, None] - middle[near]) / size[own, None]
        beside = (np.abs(steps - (1, 0)) < _TOLERANCE) & (np.abs(np.log(size[own, None] / size[near])) < _TOLERANCE)
        best[own] = (beside.all(2) * scores[near]).max(1)
    return best
