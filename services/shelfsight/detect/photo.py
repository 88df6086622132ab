"""A photo and its scaled copies, each made once."""

import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.vision.crops import scaled


class Photo:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self._pictures: dict[float, Pixels] = {}

    def at(self, scale: float) -> Pixels:
        if scale not in self._pictures:
            self._pictures[scale] = scaled(self.pixels, scale)
        return self._pictures[scale]

    def factors(self, scale: float) -> Array:
        """What to multiply a box by, to find it in that copy. Its sides were rounded, so each has its own."""
        height, width = self.at(scale).shape[:2]
        return np.array([width / self.width, height / self.height] * 2, np.float32)
