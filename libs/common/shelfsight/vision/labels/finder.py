"""Finds the photo that a label file means, though it was named on another machine."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath


class PhotoFinder:
    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_loose_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in photos:
            self._by_name[photo.name].append(photo)
            self._by_loose_stem[_loose(photo.stem)].append(photo)

    def find(self, names: Sequence[str], source: Path) -> Path:
        """Raises ValueError if no photo fits, or several fit equally well."""
        for name in names:
            wanted = PurePosixPath(name.replace("\\", "/"))
            matches = self._by_name.get(wanted.name) or self._by_loose_stem.get(_loose(wanted.stem))
            if not matches:
                continue
            fits = {photo: _fit(photo, wanted, source) for photo in matches}
            best = [photo for photo, fit in fits.items() if fit == max(fits.values())]
            if len(best) > 1:
                raise ValueError(f"'{name}' fits several photos: {best[0]} and {best[1]}")
            return best[0]
        raise ValueError(f"the photo '{names[-1] or names[0]}' is not in the dataset's folder")


def _loose(stem: str) -> str:
    """Evens out what uploads and other file systems change: case, accents' encoding, spaces and punctuation."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", stem).casefold().replace(" ", "_"))


def _fit(photo: Path, wanted: PurePosixPath, source: Path) -> tuple[int, int, bool]:
    """Folders shared with the name as written, then with the label file, then a split named in that file's name."""
    upwards = zip(photo.parent.parts[::-1], wanted.parent.parts[::-1], strict=False)
    return (
        sum(takewhile(bool, (own == written for own, written in upwards))),
        len(set(photo.parent.parts) & set(source.parent.parts)),
        photo.parent.name in re.split(r"[-_. ]", source.stem),
    )
