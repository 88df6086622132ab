"""Moves an annotation's boxes into the upright photo's pixels."""

import math

import numpy as np

from shelfsight.core.arrays import Boxes
from shelfsight.core.geometry import as_boxes, clipped, sizes
from shelfsight.vision.labels.annotation import Annotation
from shelfsight.vision.photos import SIDEWAYS

_SLACK = 0.03


def upright_boxes(annotation: Annotation, size: tuple[int, int], orientation: int) -> Boxes:
    """Raises ValueError where the boxes cannot belong to this photo, or could lie on it in two ways."""
    boxes = as_boxes([box for _, box in annotation.labels])
    if not np.isfinite(boxes).all():
        raise ValueError("a box has a coordinate that is not a number")
    boxes = _ordered(boxes)
    declared = (1, 1) if annotation.in_shares else annotation.size or size
    if not len(boxes):
        return boxes
    if annotation.in_shares or _same_shape(declared, size):
        shares = boxes / (declared * 2)
    elif _same_shape(declared[::-1], size):
        shares = _unswapped(boxes, declared, orientation)
    else:
        raise ValueError(f"labelled at {declared[0]:g}x{declared[1]:g}, but the photo is {size[0]}x{size[1]}")
    inside = clipped(shares, 1, 1)
    if ((sizes(inside) <= 0).any(1) & (sizes(shares) > 0).all(1)).any():
        raise ValueError("a box lies outside the photo")
    return as_boxes(inside * (size * 2))


def _unswapped(boxes: Boxes, declared: tuple[float, float], orientation: int) -> Boxes:
    """Some tools draw on the stored pixels, and some draw upright but note the stored size. The boxes tell which."""
    as_stored, as_upright = boxes / (declared * 2), boxes / (declared[::-1] * 2)
    fits_stored, fits_upright = (shares.max() <= 1 + _SLACK for shares in (as_stored, as_upright))
    if fits_upright and not fits_stored:
        return as_boxes(as_upright)
    if fits_upright or not fits_stored or orientation not in SIDEWAYS:
        raise ValueError(
            "its declared width and height are swapped, and the boxes do not show which way up it was labelled; "
            "if it was labelled upright, correct the declared size"
        )
    shares = as_stored[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        shares[:, 0::2] = 1 - shares[:, 0::2]
    if orientation in (7, 8):
        shares[:, 1::2] = 1 - shares[:, 1::2]
    return _ordered(shares)


def _same_shape(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return math.isclose(first[0] / first[1], second[0] / second[1], rel_tol=0.01)


def _ordered(boxes: Boxes) -> Boxes:
    """A box dragged up or to the left has its corners the other way round."""
    return np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
