"""Finds photos in folders and reads them upright, as 8-bit RGB."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError, OnError, raise_error

MAX_PIXELS = 120_000_000
MAX_BYTES = 256 * 2**20
SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
# HEIC cannot be read, but is listed so that it is refused by name and not passed over in silence.
_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif"}
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
_UPLOAD_QUIET_S = 2
_UPLOAD_PATIENCE_S = 120


class _UndecodableError(InputError):
    """The bytes are not a whole photo, which more bytes may yet cure."""


def find_files(folder: Path, on_error: OnError = raise_error) -> list[Path]:
    """Every file under a folder in name order, without hidden files and what operating systems leave behind."""
    found: list[Path] = []

    def unreadable(error: OSError) -> None:
        on_error(InputError(error.filename, str(error.strerror).lower()))

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        here = Path(parent)
        if here.is_symlink() and here != folder and here.resolve() in map(Path.resolve, here.parents):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in SYSTEM_FOLDERS)
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def find_photos(path: Path, on_error: OnError = raise_error) -> list[Path]:
    """The photos under a folder. A file that is named outright is taken whatever its suffix."""
    return list(filter(is_photo, find_files(path, on_error))) if path.is_dir() else [path]


def read_photo(path: Path, enough_px: int | None = None) -> Pixels:
    """Transparency is flattened on white. With `enough_px`, a large JPEG may decode smaller, down to that side."""
    deadline = time.monotonic() + _UPLOAD_PATIENCE_S
    while True:
        began = time.time()
        try:
            return decode_photo(read_photo_file(path), path, enough_px)
        except _UndecodableError:
            if abs(began - path.stat().st_mtime) > _UPLOAD_QUIET_S or time.monotonic() > deadline:
                raise
            time.sleep(_UPLOAD_QUIET_S / 10)


def read_photo_file(path: Path) -> bytes:
    """The bytes as they are, if there are not too many."""
    _check_file(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from error


def decode_photo(data: bytes, source: str | Path, enough_px: int | None = None) -> Pixels:
    with open_photo(data, source) as image:
        if enough_px:
            image.draft(None, (enough_px, enough_px))
        elif is_plain_jpeg(image):
            # The same pixels in a third of the time. Pillow judges any file that has a flaw.
            with suppress(ValueError):
                return np.asarray(simplejpeg.decode_jpeg(data))
        return to_pixels(image)


def is_plain_jpeg(image: Image.Image) -> bool:
    """In colour and upright as it is stored, so that any decoder gives the same picture."""
    return image.format == "JPEG" and image.mode == "RGB" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1


def check_whole(data: bytes, source: str) -> None:
    decode_photo(data, source, enough_px=1)


def open_photo(data: bytes, source: str | Path) -> AbstractContextManager[Image.Image]:
    """For its header. `source` names it in errors."""
    check_size(len(data), source)
    return _image(io.BytesIO(data), source)


def check_size(size: int, source: str | Path) -> None:
    if size > MAX_BYTES:
        raise InputError(source, f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    if size == 0:
        raise _UndecodableError(source, "the file is empty")


def read_header(path: Path) -> tuple[tuple[int, int], int]:
    """The upright width and height, and the EXIF orientation from 1 to 8, without decoding the photo."""
    with _opened(path) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        # Pillow gives a TIFF's size upright already.
        turned = orientation in SIDEWAYS and image.format != "TIFF"
        return image.size[::-1] if turned else image.size, orientation


def to_pixels(image: Image.Image) -> Pixels:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from error
    if not path.is_file():
        raise InputError(path, "not an ordinary file")
    check_size(size, path)


def _opened(path: Path) -> AbstractContextManager[Image.Image]:
    _check_file(path)
    return _image(path, path)


@contextmanager
def _image(file: Path | BinaryIO, source: str | Path) -> Iterator[Image.Image]:
    too_large = f"more than the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(source, too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(source, too_large) from error
    except PermissionError as error:
        raise InputError(source, "permission denied") from error
    except UnidentifiedImageError as error:
        raise _UndecodableError(source, "not a JPEG, PNG, WebP, AVIF, TIFF, BMP or GIF image") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise _UndecodableError(source, f"the image is cut short or damaged ({error})") from error
