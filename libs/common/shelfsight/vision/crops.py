"""Resizing and cutting, defined once for training and for recognition."""

import math

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Shrinks without aliasing. Halving first is several times faster than one area filter."""
    while (step_x := 1 + (pixels.shape[1] >= 1.5 * width)) * (step_y := 1 + (pixels.shape[0] >= 1.5 * height)) > 1:
        pixels = cv2.resize(pixels, (pixels.shape[1] // step_x, pixels.shape[0] // step_y))
    return cv2.resize(pixels, (width, height))


def scaled(pixels: Pixels, scale: float) -> Pixels:
    return resized(pixels, max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))


def cut(pixels: Pixels, box: Array) -> Pixels:
    """The pixels in a box, as a view that is never empty."""
    left = min(max(0, round(box[0])), pixels.shape[1] - 1)
    top = min(max(0, round(box[1])), pixels.shape[0] - 1)
    return pixels[top : max(top + 1, math.floor(box[3] + 0.5)), left : max(left + 1, math.floor(box[2] + 0.5))]


def cut_crops(pixels: Pixels, boxes: Boxes, width: int, height: int) -> Array:
    """Each box stretched to one size: n x height x width x 3."""
    crops = np.empty((len(boxes), height, width, 3), np.uint8)
    for crop, box in zip(crops, boxes, strict=True):
        crop[...] = resized(cut(pixels, box), width, height)
    return crops


def loosely_cut(pixels: Pixels, box: Array, side: int, wobble: float, rng: np.random.Generator) -> Pixels:
    """The box as a detector might have drawn it, from a slightly different angle. `wobble` is a share of its size."""
    unit = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    slack = rng.normal(size=4)[[[0, 1], [2, 1], [2, 3], [0, 3]]] + rng.normal(0, 0.5, (4, 2))
    corners = box[:2] + (unit + slack * wobble) * (box[2:] - box[:2])
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), unit * side)
    return cv2.warpPerspective(pixels, warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
