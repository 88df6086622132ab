"""How a pack shot might look on a shelf: loosely boxed, softer, dimmer and tinted."""

import cv2
import numpy as np

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.geometry import as_boxes
from shelfsight.vision.crops import loosely_cut, resized

_SIDE_PX = 128


def shelf_looks(pack_shot: Pixels, count: int, seed: int) -> tuple[Pixels, Boxes]:
    """The looks side by side in one picture, and a box around each."""
    rng = np.random.default_rng(seed)
    square = resized(pack_shot, _SIDE_PX, _SIDE_PX)
    looks = []
    for _ in range(count):
        sharpness = int(rng.uniform(40, _SIDE_PX))
        shade = int(rng.uniform(20, 120))
        framed = cv2.copyMakeBorder(
            resized(square, sharpness, sharpness), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(shade,) * 3
        )
        look = loosely_cut(framed, np.array([1, 1, sharpness + 1, sharpness + 1]), _SIDE_PX, 0.045, rng)
        saturation = rng.uniform(0.65, 1.1)
        gains = np.exp(rng.normal(-0.15, 0.2) + rng.normal(0, 0.08) * np.array([[1], [0], [-1]]))
        mix = (saturation * np.eye(3) + (1 - saturation) / 3) * gains
        look = cv2.transform(look, np.column_stack([mix, np.full(3, rng.uniform(-10, 25))]))
        overhang = 1 - rng.uniform(0, 0.4) * np.linspace(1, 0, _SIDE_PX, dtype=np.float32) ** 2
        looks.append((look * overhang[:, None, None]).astype(np.uint8))
    return np.hstack(looks), as_boxes([(i, 0, i + 1, 1) for i in range(count)]) * _SIDE_PX
