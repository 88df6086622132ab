"""What a shelf does to a crop: turned, half seen, dim or blurred. The embedder learns to see through it."""

import math
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint
from shelfsight.training.recolour import recoloured
from shelfsight.vision.crops import loosely_cut, resized


def hard_cut(pixels: Pixels, box: Array, side_px: int, wobble: float, rng: Random) -> Pixels:
    corners = np.random.default_rng(rng.getrandbits(32))
    crop = recoloured(loosely_cut(pixels, box, side_px, wobble * rng.uniform(0.3, 1.3), corners), rng)
    if rng.random() < 0.12:
        gain = rng.uniform(0.25, 0.6)
        crop = cv2.convertScaleAbs(crop * gain + paint.noise(rng, side_px, side_px)[..., None] * rng.uniform(0, 4))
    return crop


def worn(crop: Pixels, rng: Random) -> Pixels:
    """For real crops, which are sharper and more squarely seen than a camera across the aisle gives."""
    side_px = len(crop)
    if rng.random() < 0.3:
        turn = cv2.getRotationMatrix2D((side_px / 2, side_px / 2), rng.gauss(0, 10), 1)
        crop = cv2.warpAffine(crop, turn, (side_px, side_px), borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.15:
        left, top = rng.uniform(-0.2, 0.9), rng.uniform(-0.2, 0.9)
        area = np.clip((left, top, left + rng.uniform(0.25, 0.5), top + rng.uniform(0.25, 0.5)), 0, 1)
        paint.fill(crop, tuple(area), paint.muted(rng))
    if rng.random() < 0.25:
        width, height = (round(math.exp(rng.uniform(3, 4.2))) for _ in range(2))
        crop = resized(resized(crop, width, height), side_px, side_px)
    return crop


def part_of(box: Array, least_share: float, rng: Random) -> Array:
    """A box inside this one, with at least `least_share` of each side."""
    size = box[2:] - box[:2]
    shares = np.minimum(1, rng.uniform(least_share, 1) * np.array([rng.uniform(1, 1.25) for _ in range(2)]))
    corner = box[:2] + (1 - shares) * size * [rng.random(), rng.random()]
    return np.concatenate([corner, corner + shares * size])
