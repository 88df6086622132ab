"""When a photo was taken, by its file name or its EXIF."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from PIL import ExifTags

from shelfsight.core.errors import InputError
from shelfsight.core.times import to_ms
from shelfsight.vision.photos import open_photo

_TIME = re.compile(
    r"(?<!\d)(?P<year>20\d\d)(?P<dash>[-_.:]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)(?:[T_ -]| at )?"
    r"(?P<hour>\d\d)(?P<colon>[-_.:]?)(?P<minute>\d\d)(?:(?P=colon)(?P<second>\d\d)(?:[.,]?(?P<fraction>\d{3,9}))?)?"
    # A hyphen and four digits may be a serial number, so they are an offset only on the hour or half hour.
    r"(?P<zone>Z(?![a-z])|[_ ]?UTC|\+[01]\d:?[0-5]\d(?!\d)|-[01]\d:?(?:00|30)(?!\d))?(?!\d)",
    re.IGNORECASE,
)


def time_in_text(text: str, zone: tzinfo) -> int | None:
    """`zone` applies unless the text names its own.

    >>> from datetime import UTC
    >>> time_in_text("cam07_20260301T083000Z", UTC) == time_in_text("2026-03-01 09.30.00+0100", UTC) == 1772353800000
    True
    >>> time_in_text("IMG_20261399_083000", UTC) is None
    True
    """
    for match in _TIME.finditer(text):
        # Four digits after a date are more often a serial number than hours and minutes.
        if not (match["second"] or match["colon"] or "T" in match[0].upper()):
            continue
        named = (match["zone"] or "").upper().lstrip("_ ").replace("UTC", "Z")
        written = "{year}-{month}-{day}T{hour}:{minute}:{second}.{fraction}".format(**match.groupdict("00"))
        with suppress(ValueError):
            moment = datetime.fromisoformat(written + named)
            return to_ms(moment if named else moment.replace(tzinfo=zone))
    return None


def time_in_exif(data: bytes, zone: tzinfo) -> int | None:
    """None for a broken photo too, which is refused when it is decoded."""
    try:
        with open_photo(data, "") as image:
            exif = image.getexif()
            tags: Mapping[int, Any] = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except InputError:
        return None
    names = ExifTags.Base
    for moment, offset in ((names.DateTimeOriginal, names.OffsetTimeOriginal), (names.DateTime, names.OffsetTime)):
        if found := time_in_text("".join(str(tags.get(tag, "")).strip("\0 ") for tag in (moment, offset)), zone):
            return found
    return None
