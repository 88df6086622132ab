"""Cameras' photos, kept by camera and capture time."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from shelfsight.core.errors import NotFoundError
from shelfsight.core.names import Address, digest
from shelfsight.core.ports import Blobs
from shelfsight.core.times import HOUR_MS, Clock, to_datetime, to_ms, to_timestamp
from shelfsight.records.agenda import Agenda, day_of
from shelfsight.records.stores import Stores, zone_of
from shelfsight.v1 import events_pb2
from shelfsight.v1.events_pb2 import Event, Frame, TimeSource
from shelfsight.vision.capture_time import time_in_exif, time_in_text

MOST_AHEAD_MS = 3 * HOUR_MS // 2
"""How far a camera's clock may run ahead. It allows for one that has missed the end of summer time."""


@dataclass(frozen=True, order=True)
class FrameRef:
    """What makes a frame the same frame, however often it is sent."""

    captured_ms: int
    camera: Address
    photo_digest: str

    @staticmethod
    def parse(camera: Address, frame_id: str) -> "FrameRef":
        time, _, photo_digest = frame_id.partition("-")
        try:
            captured = datetime.strptime(time, "%Y%m%dT%H%M%S%f%z")
        except ValueError:
            raise NotFoundError(frame_id, "not a frame's id") from None
        return FrameRef(to_ms(captured), camera, photo_digest if photo_digest.isalnum() else "")

    @property
    def id(self) -> str:
        return f"{to_datetime(self.captured_ms):%Y%m%dT%H%M%S}{self.captured_ms % 1000:03}Z-{self.photo_digest}"

    @property
    def folder(self) -> str:
        return f"{self.camera}/{self.id[:8]}"

    @property
    def key(self) -> str:
        return f"frames/{self.folder}/{self.id}"

    @property
    def result_key(self) -> str:
        return f"results/{self.folder}/{self.id}"

    def event(self) -> Event:
        frame = Frame(id=self.id, photo_key=self.key, captured_at=to_timestamp(self.captured_ms))
        return Event(id=digest(self.key), company=self.camera.company, camera=str(self.camera), frame=frame)


@dataclass(frozen=True)
class Arrival:
    """A frame, and a digest of the file name that it came under, if any."""

    frame: FrameRef
    name_digest: str

    @staticmethod
    def parse(entry: str) -> "Arrival":
        company, store, name, rest = entry.split("/")
        frame_id, _, name_digest = rest.partition("_")
        return Arrival(FrameRef.parse(Address(company, store, name), frame_id), name_digest)

    @property
    def entry(self) -> str:
        return f"{self.frame.camera}/{self.frame.id}_{self.name_digest}"

    @property
    def name_key(self) -> str:
        camera = self.frame.camera
        return f"frame-names/{camera.company}/{self.name_digest}/{camera.store}/{camera.name}/{self.frame.id}"


class Frames:
    def __init__(self, blobs: Blobs, stores: Stores, clock: Clock) -> None:
        self._blobs = blobs
        self._stores = stores
        self._clock = clock
        self.arrivals = Agenda(blobs, "frames")
        self.store_days = Agenda(blobs, "history")

    def capture_time(
        self, camera: Address, source: str, photo: bytes, modified_ms: int | None
    ) -> tuple[int, TimeSource.ValueType]:
        zone = zone_of(self._stores.get(camera.store_id))
        if captured_ms := time_in_text(PurePath(source).name, zone):
            return captured_ms, events_pb2.TIME_SOURCE_FILE_NAME
        if captured_ms := time_in_exif(photo, zone):
            return captured_ms, events_pb2.TIME_SOURCE_EXIF
        if modified_ms is not None:
            return modified_ms, events_pb2.TIME_SOURCE_MODIFIED
        return self._clock(), events_pb2.TIME_SOURCE_RECEIVED

    def keep(self, camera: Address, source: str, photo: bytes, time: tuple[int, TimeSource.ValueType]) -> Event:
        """Stores the photo, and returns the event that announces it."""
        ref, now_ms = FrameRef(time[0], camera, digest(photo)), self._clock()
        arrival = Arrival(ref, source and digest(name_key(source)))
        # First, so that a crash leaves nothing that retention would never find.
        self.arrivals.note(now_ms, arrival.entry)
        self.store_days.note(max(now_ms, ref.captured_ms), f"{camera.store_id}/{day_of(ref.captured_ms)}")
        self._blobs.put(ref.key, photo)
        if source:
            self._blobs.put(arrival.name_key, b"")
        event = ref.event()
        event.frame.source = source.encode(errors="backslashreplace").decode()
        event.frame.time_source = time[1]
        event.frame.received_at.CopyFrom(to_timestamp(now_ms))
        return event

    def photo(self, ref: FrameRef) -> bytes:
        stored = self._blobs.get(ref.key)
        if stored is None:
            raise NotFoundError(ref.id, f"the camera {ref.camera} has no such frame, or retention has deleted it")
        return stored.value

    def named(self, company: str, file_name: str) -> list[FrameRef]:
        keys = self._blobs.keys(f"frame-names/{company}/{digest(name_key(file_name))}")
        paths = (key.split("/")[-3:] for key in keys)
        return [FrameRef.parse(Address(company, store, name), frame_id) for store, name, frame_id in paths]

    def all(self) -> Iterator[FrameRef]:
        for blob in self._blobs.describe("frames"):
            _, company, store, name, _, frame_id = blob.key.split("/")
            yield FrameRef.parse(Address(company, store, name), frame_id)

    def has_result(self, ref: FrameRef) -> bool:
        return self._blobs.get(ref.result_key) is not None

    def is_pruned(self, ref: FrameRef) -> bool:
        return ref.id in self._pruned_beside(ref)[0]

    def finished_beside(self, ref: FrameRef) -> set[str]:
        """The ids, of that camera and day, that have or once had a result."""
        results = {key.rpartition("/")[2] for key in self._blobs.keys(f"results/{ref.folder}")}
        return results | self._pruned_beside(ref)[0]

    def note_pruned(self, refs: Collection[FrameRef]) -> None:
        """Of one camera and day. A file that is left in a watched folder is then never taken for a new frame."""
        while ref := next(iter(refs), None):
            ids, version = self._pruned_beside(ref)
            lines = "\n".join(sorted(ids | {one.id for one in refs}))
            if self._blobs.swap(f"pruned/{ref.folder}", lines.encode(), version):
                return

    def _pruned_beside(self, ref: FrameRef) -> tuple[set[str], str | None]:
        stored = self._blobs.get(f"pruned/{ref.folder}")
        return (set(stored.value.decode().split()), stored.version) if stored else (set(), None)


def name_key(file_name: str) -> str:
    """What file names are compared by. Labelling tools change suffixes, and Label Studio and Roboflow add to names.

    >>> name_key("up/1a2b3c4d-Cam 7.PNG") == name_key("cam_7_jpg.rf.0123456789abcdef0123456789abcdef.jpg")
    True
    """
    stem = unicodedata.normalize("NFC", PurePath(file_name).stem).casefold().replace(" ", "_")
    return re.sub(r"^(?!20\d{6})[0-9a-f]{8}-|(_jpe?g|_png)?\.rf\.[0-9a-f]{32}$", "", stem)
