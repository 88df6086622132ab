"""Reads a folder that has a folder of photos for each class."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shelfsight.classify.classifier import ENOUGH_PX
from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError, OnError
from shelfsight.training.sources import tracked
from shelfsight.vision.crops import resized
from shelfsight.vision.photos import find_photos, read_photo

_MOST_GIB = 8


@dataclass(frozen=True)
class ClassPhotos:
    """`pixels` is n x side x side x 3. `labels` holds each photo's position in `names`."""

    names: Sequence[str]
    pixels: Array
    labels: Array

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.names))

    def only(self, positions: Array) -> "ClassPhotos":
        return ClassPhotos(self.names, self.pixels[positions], self.labels[positions])


def read_classes(folder: Path, side_px: int, on_error: OnError, known: Sequence[str] | None = None) -> ClassPhotos:
    """With `known`, the classes are those, and a folder of any other is reported and left out."""
    found = _find(folder, on_error)
    for stranger in sorted(set(found.values()) - set(known)) if known else ():
        on_error(InputError(folder / stranger, "no class of this name is trained on, so it is not tested"))
        found = {path: name for path, name in found.items() if name != stranger}
    if len(found) * side_px**2 * 3 > _MOST_GIB * 2**30:
        cause = f"{len(found)} photos at {side_px} pixels pass the limit of {_MOST_GIB} GiB; use a smaller --photo-size"
        raise InputError(folder, cause)

    pixels = np.empty((len(found), side_px, side_px, 3), np.uint8)
    classes: list[str] = []
    for path in tracked(list(found), "Reading photos"):
        try:
            pixels[len(classes)] = resized(read_photo(path, ENOUGH_PX), side_px, side_px)
            classes.append(found[path])
        except InputError as error:
            on_error(error)
    if not classes:
        raise InputError(folder, "no photos to use; they belong in <class>/<photo>")
    names = known or sorted(set(classes))
    numbers = {name: number for number, name in enumerate(names)}
    return ClassPhotos(names, pixels[: len(classes)], np.array([numbers[name] for name in classes]))


def _find(folder: Path, on_error: OnError) -> dict[Path, str]:
    """Each photo's class."""
    if not folder.is_dir():
        raise InputError(folder, "not a folder of classes" if folder.exists() else "no such folder")
    places = {path: path.relative_to(folder).parts for path in find_photos(folder, on_error)}
    if any(len(parts) > 2 and parts[0].lower() == "train" for parts in places.values()):
        tops = {parts[0].lower() for parts in places.values() if len(parts) > 1}
        if tops <= {"train", "test", "val", "valid", "validation"}:
            raise InputError(folder, "holds splits, not classes; name its train folder, and give another to --test")
    if loose := [path for path, parts in places.items() if len(parts) == 1]:
        on_error(InputError(loose[0], f"not in a class's folder, so left out ({len(loose)} in all)"))
    # macOS writes an accented letter as two characters, and other systems as one.
    return {path: unicodedata.normalize("NFC", parts[0]) for path, parts in places.items() if len(parts) > 1}
