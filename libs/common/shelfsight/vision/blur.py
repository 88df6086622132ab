"""Hides whoever stands in front of a shelf."""

import cv2
import numpy as np

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.geometry import clipped, sizes
from shelfsight.vision.crops import cut

_MARGINS = np.array([-0.1, -0.2, 0.1, 0.05])
"""Left, top, right and bottom, as shares of an obstruction's size. What the detector misses of a person is the head."""
_CELLS_ACROSS = 6
"""A face is less than half as wide as its body, so it is left with three cells at most."""
_LEAST_CELL_SHARE = 1 / 60


def blurred_areas(obstructions: Boxes, width: int, height: int) -> Boxes:
    return clipped(obstructions + np.tile(sizes(obstructions), 2) * _MARGINS, width, height)


def with_people_blurred(pixels: Pixels, obstructions: Boxes) -> Pixels:
    """Detail is averaged away, not spread out, so no filter can bring it back."""
    picture = pixels.copy()
    for box in blurred_areas(obstructions, pixels.shape[1], pixels.shape[0]):
        area = cut(picture, box)
        height, width = area.shape[:2]
        cell = max(min(width, height) / _CELLS_ACROSS, max(pixels.shape) * _LEAST_CELL_SHARE)
        cells = cv2.resize(area, (round(width / cell) or 1, round(height / cell) or 1), interpolation=cv2.INTER_AREA)
        area[...] = cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)
    return picture
