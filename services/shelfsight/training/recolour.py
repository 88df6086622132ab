"""Cheap changes of light and colour, so that a picture seen again is not seen the same."""

from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Pixels


def recoloured(pixels: Pixels, rng: Random, *, shuffle_hues: bool = False) -> Pixels:
    """`shuffle_hues` suits a detector, for which colour means nothing; it would rename a product."""
    saturation = rng.uniform(0.7, 1.25)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if shuffle_hues and rng.random() < 0.15:
        mix = mix[rng.sample(range(3), 3)]
    gains = np.exp([rng.gauss(0, 0.05) for _ in range(3)]) * np.exp(rng.gauss(0.03, 0.18))
    offset = np.full((3, 1), rng.uniform(-20, 12))
    pixels = cv2.transform(pixels, np.hstack([mix * gains[:, None], offset]))
    return cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.2)) if rng.random() < 0.12 else pixels
