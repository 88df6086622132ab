"""Reads ground truth off a finished canvas."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.simulator.canvas import Canvas


class Region(IntEnum):
    OTHER = 0
    GAP = 1
    OBSTRUCTION = 2


@dataclass(frozen=True)
class RenderedShelf:
    """`doubtful` holds products too hidden to demand or to forbid. `regions` has a `Region` for each pixel."""

    pixels: Pixels
    boxes: Boxes
    product_ids: list[str]
    doubtful: Boxes
    gaps: Boxes
    obstructions: Boxes
    regions: Array


@dataclass(frozen=True)
class SlotTruth:
    """One facing's place in a store. `showing` is empty for bare shelf. `box` ignores the camera's slight roll."""

    row: int
    box: tuple[float, float, float, float]
    planned: str
    showing: str


def visible_part(canvas: Canvas, owner: int, warp: Array, size: tuple[int, int]) -> tuple[Array, float]:
    """The box, in the final photo, of what shows of a thing, and the share of the thing that this is."""
    footprint = canvas.footprints[owner]
    mask = (canvas.owners[footprint.rows, footprint.columns] == owner).astype(np.uint8)
    if not mask.any():
        return np.zeros(4), 0
    # Slivers that peep past a tag or a neighbour are not what a person would draw a box around.
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.zeros(4), 0
    outline = np.add(np.concatenate(contours), (footprint.columns.start, footprint.rows.start))
    points = cv2.perspectiveTransform(outline.astype(np.float32), warp)[:, 0]
    whole = np.concatenate([points.min(0), points.max(0) + 1])
    box = np.clip(whole, 0, size * 2)
    in_frame = np.prod(box[2:] - box[:2]) / np.prod(whole[2:] - whole[:2])
    return box, float(in_frame * np.count_nonzero(mask) / max(1, footprint.area))
