"""Checks a user's font file."""

from pathlib import Path

from PIL import ImageFont

from shelfsight.core.errors import InputError


def checked_font(path: Path) -> Path:
    try:
        ImageFont.FreeTypeFont(path)
    except OSError as error:
        raise InputError(path, "not a TrueType or OpenType font") from error
    return path
