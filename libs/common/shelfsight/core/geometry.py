"""Arithmetic on boxes."""

import numpy as np
from numpy.typing import ArrayLike

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.pairs import best_pairs, touching


def as_boxes(rows: ArrayLike) -> Boxes:
    return np.asarray(rows, np.float32).reshape(-1, 4)


def whole_box(pixels: Pixels) -> Boxes:
    return as_boxes([0, 0, pixels.shape[1], pixels.shape[0]])


def sizes(boxes: Boxes) -> Array:
    """Width and height of each box."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> Array:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def areas(boxes: Boxes) -> Array:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def grown(boxes: Boxes, share: float) -> Boxes:
    """With a margin of this share of its own size on every side."""
    return np.asarray(boxes + np.concatenate([-sizes(boxes), sizes(boxes)], axis=-1) * share)


def clipped(boxes: Boxes, width: float, height: float) -> Boxes:
    return as_boxes(np.clip(boxes, 0, (width, height, width, height)))


def intersections(first: Boxes, second: Boxes) -> Array:
    """The area that each of `first` shares with each of `second`."""
    return shared_areas(first[:, None], second)


def shared_areas(first: Boxes, second: Boxes) -> Array:
    """Of each box with its counterpart."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def ious(first: Boxes, second: Boxes) -> Array:
    """Intersection over union of each of `first` with each of `second`.

    >>> ious(as_boxes([0, 0, 2, 2]), as_boxes([[0, 0, 2, 1], [5, 5, 6, 6]])).tolist()
    [[0.5, 0.0]]
    """
    return paired_ious(first[:, None], second)


def overlaps(first: Boxes, second: Boxes, least: float = 0) -> tuple[Array, Array, Array]:
    """`ious` for crowds: the rows, the columns and the values of the pairs that meet, and overlap at least so much."""
    rows, columns = touching(first, second)
    values = paired_ious(first[rows], second[columns])
    enough = values >= least
    return rows[enough], columns[enough], values[enough]


def paired_ious(first: Boxes, second: Boxes) -> Array:
    """Of each box with its counterpart."""
    shared = shared_areas(first, second)
    return np.asarray(shared / np.maximum(areas(first) + areas(second) - shared, 1e-9))


def best_ious(boxes: Boxes, others: Boxes) -> Array:
    """Each box's largest intersection over union with any of the others, or 0 if there are none."""
    rows, _, values = overlaps(boxes, others)
    best = np.zeros(len(boxes), values.dtype)
    np.maximum.at(best, rows, values)
    return best


def reading_order(boxes: Boxes) -> list[int]:
    """Positions of the boxes, line by line and left to right.

    >>> reading_order(as_boxes([[0, 20, 9, 30], [10, 0, 19, 10], [0, 2, 9, 11]]))
    [2, 1, 0]
    """
    lines = np.zeros(len(boxes), int)
    line, foot = 0, -np.inf
    middles = centres(boxes)[:, 1]
    for position in np.argsort(middles):
        if middles[position] > foot:
            line, foot = line + 1, boxes[position, 3]
        lines[position] = line
    return list(np.lexsort((boxes[:, 0], lines)).tolist())


def covered_shares(boxes: Boxes, covers: Boxes) -> Array:
    """The share of each box that lies under the covers, where those do not overlap each other."""
    rows, columns = touching(boxes, covers)
    covered = np.bincount(rows, shared_areas(boxes[rows], covers[columns]), len(boxes)).astype(np.float32)
    return np.asarray(np.minimum(1, covered / np.maximum(areas(boxes), 1e-9)))


def warped_points(points: Array, homography: ArrayLike) -> Array:
    matrix = np.reshape(homography, (3, 3))
    lifted = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(lifted[..., :2] / lifted[..., 2:], np.float32)


def warped(boxes: Boxes, homography: ArrayLike) -> Boxes:
    """Goes by the middle of each side, so that a box does not grow each time that it is turned.

    >>> warped(as_boxes([0, 0, 2, 4]), [2, 0, 1, 0, 1, 0, 0, 0, 1]).tolist()
    [[1.0, 0.0, 5.0, 4.0]]
    """
    x, y = centres(boxes).T
    middles = np.stack([boxes[:, 0], y, x, boxes[:, 1], boxes[:, 2], y, x, boxes[:, 3]], 1).reshape(-1, 4, 2)
    moved = warped_points(middles, homography)
    return as_boxes(np.hstack([moved.min(1), moved.max(1)]))


def pair_up(affinity: Array, least: float) -> list[tuple[int, int]]:
    """Rows with columns, each at most once, best pairs first.

    >>> pair_up(np.array([[0.6, 0.9], [0.1, 0.8]]), 0.3)
    [(0, 1)]
    """
    rows, columns = np.nonzero(affinity >= least)
    return [(int(rows[pair]), int(columns[pair])) for pair in best_pairs(rows, columns, affinity[rows, columns])]


def pair_boxes(first: Boxes, second: Boxes, least_iou: float) -> dict[int, int]:
    """Positions in `first`, each with its own in `second`. The pairs that overlap most are made first."""
    rows, columns, values = overlaps(first, second, least_iou)
    kept = best_pairs(rows, columns, values)
    return dict(zip(rows[kept].tolist(), columns[kept].tolist(), strict=True))
