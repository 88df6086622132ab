import io
import json
import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image
from scenes import Scene, at, file_name

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import InputError
from shelfsight.core.ports import Message
from shelfsight.core.settings.servers import S3Settings
from shelfsight.core.times import SECOND_MS, to_ms
from shelfsight.ingest.notifications import Notifications
from shelfsight.ingest.watcher import Source, Watcher
from shelfsight.records.library import Library
from shelfsight.v1.events_pb2 import Event
from shelfsight.vision.capture_time import time_in_exif, time_in_text

BERLIN = ZoneInfo("Europe/Berlin")
HALF_PAST_EIGHT = to_ms(datetime(2026, 3, 1, 8, 30, tzinfo=UTC))


class Watched:
    def __init__(self, folder):
        self.now_ms, self.folder = at(100), folder / "watched"
        self.source, self.state = Source("cameras", FolderBlobs(self.folder)), SqliteState()
        self.frames = Library(FolderBlobs(folder / "records"), lambda: self.now_ms).frames
        self.restart()

    def restart(self):
        self.watcher = Watcher(self.source, self.frames, self.state, lambda: self.now_ms, patience_s=30)

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content)

    def take(self, *, confirm=True):
        deliveries = self.watcher.poll() or self.watcher.poll()
        for delivery in deliveries if confirm else ():
            delivery.confirm()
        return [Event.FromString(delivery.message.value).frame.source.rpartition("/")[2] for delivery in deliveries]


@pytest.fixture(scope="module")
def photo():
    return Scene().photo()


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


def test_frames_are_taken_once_in_order_of_capture_and_clutter_is_passed_over(watched, photo):
    for name in (file_name(2, "a"), file_name(1, "b"), ".DS_Store", "._x.jpg", "README.txt", "../../misplaced.jpg"):
        watched.write(f"leeds/cam/{name}", photo)

    assert watched.take(confirm=False) == [file_name(1, "b"), file_name(2, "a")]
    watched.restart()
    assert watched.take() == [file_name(1, "b"), file_name(2, "a")]
    watched.restart()
    assert watched.take() == []


def test_a_file_is_taken_once_it_is_whole_and_a_broken_one_after_a_wait(watched, photo):
    watched.write("leeds/cam/slow.jpg", photo[:5000])
    watched.write("leeds/cam/broken.jpg", b"<html>")
    assert watched.take() == []

    watched.write("leeds/cam/slow.jpg", photo)
    assert watched.take() == ["slow.jpg"]

    watched.now_ms += 31 * SECOND_MS
    assert watched.take() == ["broken.jpg"]


def test_a_file_that_the_camera_overwrites_is_a_new_frame(watched, photo):
    for second in (1000, 2000):
        watched.write("leeds/cam/latest.jpg", photo)
        os.utime(watched.folder / "leeds/cam/latest.jpg", (second, second))

        assert watched.take() == ["latest.jpg"]


def notification(key, name="ObjectCreated:Put", bucket="frames"):
    s3 = {"bucket": {"name": bucket}, "object": {"key": key, "size": 9}}
    return {"Records": [{"eventName": name, "eventTime": "2030-01-01T00:00:00.000Z", "s3": s3}]}


def test_notifications(watched, photo):
    watched.write(f"leeds 1/a+b/{file_name(0)}", photo)
    key = f"in/leeds+1/a%2Bb/{file_name(0)}"
    notifications = Notifications(watched.source, S3Settings(bucket="frames", prefix="in/"), watched.frames)

    def events(document):
        return [
            Event.FromString(one.value) for one in notifications.handle(Message("", "", json.dumps(document).encode()))
        ]

    (event,) = events(notification(key))
    assert (event.camera, to_ms(event.frame.captured_at)) == ("default/leeds 1/a+b", at(0))
    assert events({"Type": "Notification", "Message": json.dumps(notification(key))}) == [event]
    for ignored in (
        {"Service": "Amazon S3", "Event": "s3:TestEvent", "Bucket": "frames"},
        notification(key, name="ObjectRemoved:Delete"),
        notification(key, bucket="another"),
        notification(key.removeprefix("in/")),
        notification("in/leeds/cam/deleted.jpg"),
        notification("in/../cam/a.jpg"),
    ):
        assert events(ignored) == []
    with pytest.raises(InputError, match="Records"):
        events({"Records": [{}]})


@pytest.mark.parametrize(
    "name",
    [
        "cam07_20260301T083000Z.jpg",
        "2026-03-01T08:30:00.000Z.jpg",
        "2026-03-01_03-30-00-0500.jpg",
        "IMG_20260301_093000.jpg",
        "IMG_20260301_093000-0007.jpg",
        "cam2001_20260301093000.jpg",
        "192.168.1.64_01_20260301093000000_TIMING.jpg",
        "Photo 2026-03-01 at 09.30.00.jpg",
        "2026_03_01_09_30.jpg",
    ],
)
def test_times_in_file_names(name):
    assert time_in_text(name, BERLIN) == HALF_PAST_EIGHT


@pytest.mark.parametrize("name", ["IMG_0001.jpg", "2026-03-01.jpg", "20260301_0001.jpg", "IMG-20260301-WA0012.jpg"])
def test_a_date_with_a_serial_number_is_no_time(name):
    assert time_in_text(name, BERLIN) is None


@pytest.mark.parametrize(
    ("time", "offset", "expected"),
    [
        ("2026:03:01 09:30:00", None, HALF_PAST_EIGHT),
        ("2026:03:01 14:00:00", "+05:30", HALF_PAST_EIGHT),
        ("0000:00:00 00:00:00", None, None),
    ],
)
def test_times_in_exif(time, offset, expected):
    exif, file = Image.Exif(), io.BytesIO()
    tags = {ExifTags.Base.DateTimeOriginal: time, ExifTags.Base.OffsetTimeOriginal: offset}
    exif.get_ifd(ExifTags.IFD.Exif).update({tag: value for tag, value in tags.items() if value})
    Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif)

    assert time_in_exif(file.getvalue(), BERLIN) == expected
