import io
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from drawn import damaged, seeded
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from shelfsight.core.times import to_ms
from shelfsight.vision.capture_time import time_in_exif, time_in_text

EARLIEST_MS, LATEST_MS = (to_ms(datetime(year, month, 1, tzinfo=UTC)) for year, month in ((1999, 12), (2100, 2)))
moments = st.datetimes(datetime(2000, 1, 1), datetime(2099, 12, 31)).map(lambda one: one.replace(microsecond=0, fold=0))
zones = st.sampled_from(["UTC", "Europe/Berlin", "America/St_Johns"]).map(ZoneInfo)
offsets = st.integers(-24, 28).map(lambda half_hours: timezone(timedelta(minutes=30 * half_hours)))
spellings = st.sampled_from(
    ["%Y%m%dT%H%M%S", "%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y-%m-%d %H.%M.%S", "%Y-%m-%dT%H:%M:%S", "%Y_%m_%d-%H_%M_%S"]
)
cameras = st.sampled_from(["", "cam07_", "IMG_", "aisle 12 - ", "2024_store_"])


def photo_with(tags):
    exif, file = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)
    return file.getvalue()


@seeded
@given(cameras, moments, spellings, zones, st.none() | offsets)
def test_a_name_gives_its_time_in_its_own_zone_or_else_the_stores(camera, moment, spelling, zone, offset):
    name = f"{camera}{moment.replace(tzinfo=offset):{spelling}%z}.jpg"

    assert time_in_text(name, zone) == to_ms(moment.replace(tzinfo=offset or zone))


@seeded
@given(moments, zones, st.none() | offsets)
def test_exif_likewise(moment, zone, offset):
    tags = {ExifTags.Base.DateTimeOriginal: f"{moment:%Y:%m:%d %H:%M:%S}"}
    if offset:
        tags[ExifTags.Base.OffsetTimeOriginal] = moment.replace(tzinfo=offset).isoformat()[-6:]

    assert time_in_exif(photo_with(tags), zone) == to_ms(moment.replace(tzinfo=offset or zone))


PHOTO = photo_with({ExifTags.Base.DateTimeOriginal: "2026:03:01 08:30:00"})


@pytest.mark.filterwarnings("ignore::UserWarning")
@seeded
@given(st.lists(st.tuples(damaged(b"cam_2026-03-01T08:30:00.123+01:00"), damaged(PHOTO[:110])), min_size=5, max_size=5))
def test_damage_gives_no_time_or_one_in_this_century(pairs):
    for name, start in pairs:
        for found in (time_in_text(name.decode(errors="surrogateescape"), UTC), time_in_exif(start + PHOTO[110:], UTC)):
            assert found is None or EARLIEST_MS < found < LATEST_MS
