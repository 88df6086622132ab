"""Whether a frame can be believed."""

import cv2
import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.shelf_pb2 import Quality

_DARK_LEVEL = 36
_BLOWN_LEVEL = 245
_GRID = 4
_LEAST_CONTRAST = 0.5
_PLAIN_SHARE = 0.15
_LEAST_SHARPNESS = 0.3
"""Of a photo at 640 pixels. Raising it refuses soft cameras from their first frame."""
_BLURRED_SHARE = 0.16
"""Of the camera's usual sharpness. Raising it refuses frames that could still have been read."""
_FOGGED_PART = 0.35
_LEARNING_RATES = {shelf_pb2.QUALITY_OK: 0.2, shelf_pb2.QUALITY_BLURRED: 0.005, shelf_pb2.QUALITY_SMEARED: 0.005}
"""A softness that lasts for days, such as a new camera's, becomes the usual."""


def sharpness_of(grey: Array) -> Array:
    """Fine detail against coarse, so that it does not vary with the light: across and down, in each of 16 parts."""
    fine = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)
    coarse = cv2.GaussianBlur(fine, (0, 0), 2)
    fine_energy, coarse_energy = (np.stack([_energy(one, (2, 0)), _energy(one, (0, 2))]) for one in (fine, coarse))
    # A plain wall has only noise to measure, and a streak takes away the detail of one direction at every scale.
    detailed = coarse_energy.sum(0) > _PLAIN_SHARE * coarse_energy.sum(0).max()
    direction_share = np.minimum(1, 2 * coarse_energy / (coarse_energy.sum(0) + _LEAST_CONTRAST))
    return np.asarray(detailed * direction_share * np.maximum(fine_energy / (coarse_energy + _LEAST_CONTRAST) - 1, 0))


def _energy(picture: Array, order: tuple[int, int]) -> Array:
    return cv2.resize(np.abs(cv2.Sobel(picture, -1, *order)), (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel()


def judge(grey: Array, sharpness: Array, usual: Array | None) -> Quality.ValueType:
    dim, bright = np.percentile(grey[::4, ::4], (15, 95))
    if bright < _DARK_LEVEL:
        return shelf_pb2.QUALITY_DARK
    if dim >= _BLOWN_LEVEL:
        return shelf_pb2.QUALITY_BLOWN_OUT
    if sharpness.max() < _LEAST_SHARPNESS:
        return shelf_pb2.QUALITY_BLURRED
    if usual is None or not (detailed := (usual > _LEAST_SHARPNESS).all(0)).any():
        return shelf_pb2.QUALITY_OK
    soft = (sharpness < _BLURRED_SHARE * usual)[:, detailed]
    if soft.all(0).mean() > 0.8:
        return shelf_pb2.QUALITY_BLURRED
    if soft.mean(1).max() > 0.6 or soft.all(0).mean() > _FOGGED_PART:
        return shelf_pb2.QUALITY_SMEARED
    return shelf_pb2.QUALITY_OK


def learnt(usual: Array | None, sharpness: Array, quality: Quality.ValueType) -> Array | None:
    if usual is None:
        return sharpness if quality == shelf_pb2.QUALITY_OK else None
    return np.asarray(usual + _LEARNING_RATES.get(quality, 0) * (sharpness - usual))
