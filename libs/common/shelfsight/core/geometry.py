"""Arithmetic on boxes."""

import numpy as np
from numpy.typing import ArrayLike

from shelfsight.core.arrays import Array, Boxes, Pixels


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
    width = np.minimum.outer(first[:, 2], second[:, 2]) - np.maximum.outer(first[:, 0], second[:, 0])
    height = np.minimum.outer(first[:, 3], second[:, 3]) - np.maximum.outer(first[:, 1], second[:, 1])
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def ious(first: Boxes, second: Boxes) -> Array:
    """Intersection over union of each of `first` with each of `second`.

    >>> ious(as_boxes([0, 0, 2, 2]), as_boxes([[0, 0, 2, 1], [5, 5, 6, 6]])).tolist()
    [[0.5, 0.0]]
    """
    shared = intersections(first, second)
    return np.asarray(shared / np.maximum(np.add.outer(areas(first), areas(second)) - shared, 1e-9))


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
