"""Reads a folder of pack shots."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError, OnError, raise_error
from shelfsight.core.products import clean_product_id
from shelfsight.vision.photos import decode_photo, find_photos, read_photo

_ENOUGH_PX = 640
_WHITE = 244
_SPECK_SHARE = 0.01


@dataclass(frozen=True)
class PackShot:
    product_id: str
    path: Path

    def read(self) -> Pixels:
        return without_margins(read_photo(self.path, _ENOUGH_PX))


def decode_pack_shot(data: bytes, source: str) -> Pixels:
    return without_margins(decode_photo(data, source, _ENOUGH_PX))


def find_pack_shots(folder: Path, on_error: OnError = raise_error) -> list[PackShot]:
    """`<product id>.jpg` and `<product id>/*.jpg`, in any photo format."""
    if not folder.is_dir():
        raise InputError(folder, "not a folder of pack shots" if folder.exists() else "no such folder")
    shots = []
    for path in find_photos(folder, on_error):
        parents = path.relative_to(folder).parts[:-1]
        if len(parents) > 1:
            on_error(InputError(path, "too deep to tell which product it shows; use <product id>/<photo>"))
            continue
        try:
            shots.append(PackShot(clean_product_id(parents[0] if parents else path.stem), path))
        except ValueError as error:
            on_error(InputError(path, str(error)))
    return shots


def without_margins(pixels: Pixels) -> Pixels:
    """Trim white borders, so that a pack shot is framed as a box on a shelf is."""
    marked = cv2.inRange(pixels, np.full(3, _WHITE), np.full(3, 255)) == 0
    rows, columns = (np.flatnonzero(count > _SPECK_SHARE * count.max()) for count in (marked.sum(1), marked.sum(0)))
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else pixels
