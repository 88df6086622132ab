"""Speaks to a model from `shelfsight train classifier`."""

import json

import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.core.errors import InputError
from shelfsight.core.ports import Inference
from shelfsight.vision.crops import resized

INPUT = "photos"
OUTPUTS = ("probabilities", "class_names")
ENOUGH_PX = 640
"""How far a large JPEG may shrink as it is decoded. Training and classifying must agree on it."""
_CANDIDATES = 5


class Classifier:
    def __init__(self, inference: Inference) -> None:
        if tuple(output.name for output in inference.outputs) != OUTPUTS:
            raise InputError(inference.name, "not a model made by `shelfsight train classifier`")
        self._inference = inference
        self._side_px = inference.inputs[0].shape[1] or 0
        blank = np.zeros((1, self._side_px, self._side_px, 3), np.uint8)
        self.names: list[str] = json.loads(inference.run({INPUT: blank})["class_names"].tobytes())

    def probabilities(self, pixels: Pixels) -> Array:
        """One for each of `names`. The photo is stretched to a square."""
        square = resized(pixels, self._side_px, self._side_px)
        return np.asarray(self._inference.run({INPUT: square[None]})["probabilities"][0])

    def candidates(self, pixels: Pixels) -> list[tuple[str, float]]:
        """The likeliest classes with their probabilities, best first."""
        probabilities = self.probabilities(pixels)
        return [(self.names[at], float(probabilities[at])) for at in np.argsort(-probabilities)[:_CANDIDATES]]
