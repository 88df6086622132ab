"""Resizing and cutting on the CPU, for training and for recognition."""

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.vision.crop_plan import pixel_bounds, resizing_steps


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    for size in resizing_steps(pixels.shape[1], pixels.shape[0], width, height):
        pixels = cv2.resize(pixels, size)
    return pixels


def scaled(pixels: Pixels, scale: float) -> Pixels:
    return resized(pixels, max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))


def cut(pixels: Pixels, box: Array) -> Pixels:
    """The pixels in a box, as a view that is never empty."""
    left, top, right, bottom = pixel_bounds(np.asarray(box).tolist(), pixels.shape[1], pixels.shape[0])
    return pixels[top:bottom, left:right]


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
