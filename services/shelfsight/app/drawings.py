"""Where `--draw` writes. No drawing may replace a user's photo, or another drawing of the same run."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError

_MARK = b"Drawn by shelfsight"


def drawing_paths(photos: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """The photos' own folder structure is kept, below what they all share. `a.png` is drawn as `a.png.jpg`."""
    places = {photo: Path(os.path.abspath(photo)) for photo in photos}
    shared = os.path.commonpath([place.parent for place in places.values()])
    paths: dict[Path, Path] = {}
    taken = set()
    for photo, place in places.items():
        path = folder / place.relative_to(shared)
        while path.suffix.lower() not in (".jpg", ".jpeg") or path in taken:
            path = path.with_name(path.name + ".jpg")
        taken.add(path)
        paths[photo] = path
    return paths


def is_drawing(path: Path) -> bool:
    try:
        with Image.open(path, formats=["JPEG"]) as image:
            return image.info.get("comment") == _MARK
    except (OSError, Image.DecompressionBombError):
        return False


def save_drawing(picture: Pixels, path: Path) -> None:
    if path.exists() and not is_drawing(path):
        raise InputError(path, "already exists and is not a drawing, so it was left alone; draw into another folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path, "JPEG", quality=90, comment=_MARK)
    except OSError as error:
        raise InputError(path, f"could not be written ({error.strerror or error})") from error
