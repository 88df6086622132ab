"""Crops side by side in one picture, for a person at the command line to look at."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from shelfsight.core.geometry import as_boxes
from shelfsight.core.ports import Blobs
from shelfsight.core.recognition import Box
from shelfsight.vision.crops import cut, scaled
from shelfsight.vision.stored_photos import StoredPhotos

_HEIGHT_PX = 200
_SPACE = (0, 0), (0, 6), (0, 0)


class CropSheets:
    def __init__(self, blobs: Blobs, folder: Path) -> None:
        self._photos = StoredPhotos(blobs, kept=8)
        self._folder = folder

    def draw(self, name: str, boxes: Sequence[tuple[str, Box]]) -> None:
        """Each box comes with its photo's key."""
        crops = [cut(self._photos.pixels(key, ""), as_boxes(box)[0]) for key, box in boxes]
        sheet = np.hstack([np.pad(scaled(crop, _HEIGHT_PX / len(crop)), _SPACE, constant_values=255) for crop in crops])
        self._folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sheet).save(self._folder / f"{name}.jpg", quality=92)
