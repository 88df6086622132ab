"""Finds new frames in a folder or under an S3 prefix. It only ever reads there."""

import logging
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.names import digest
from shelfsight.core.ports import BlobInfo, Blobs, State
from shelfsight.core.times import SECOND_MS, Clock, to_ms
from shelfsight.core.topics import Topic
from shelfsight.core.updates import read, update
from shelfsight.ingest.delivery import Delivery
from shelfsight.ingest.paths import camera_of
from shelfsight.records.frames import FrameRef, Frames
from shelfsight.runtime.deaths import Deaths, LethalError
from shelfsight.runtime.wire import message_of
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.state_pb2 import TakenFiles
from shelfsight.vision.photos import check_size, check_whole, is_photo

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """`name` is the folder or the bucket's address."""

    name: str
    files: Blobs


def is_frame_file(key: str) -> bool:
    return is_photo(Path(key)) and not any(part.startswith(".") for part in key.split("/"))


class Watcher:
    """A file is taken once it has stopped changing and is whole, or has stayed broken for `patience_s`."""

    def __init__(self, source: Source, frames: Frames, state: State, clock: Clock, patience_s: float) -> None:
        self._source = source
        self._frames = frames
        self._state = state
        self._deaths = Deaths(state, "watcher")
        self._clock = clock
        self._patience_ms = patience_s * SECOND_MS
        self._still_since: dict[BlobInfo, int] = {}
        self._ready: dict[BlobInfo, Event] = {}
        self._refused: set[BlobInfo] = set()

    def poll(self) -> list[Delivery]:
        """Each camera's in order of capture."""
        folders: dict[str, list[BlobInfo]] = defaultdict(list)
        for file in self._source.files.describe(""):
            if is_frame_file(file.key):
                folders[_folder_of(file)].append(file)
        new = {folder: self._untaken(folder, files) for folder, files in folders.items()}
        earlier, now_ms = self._still_since, self._clock()
        self._still_since = {file: earlier.get(file, now_ms) for files in new.values() for file in files}
        self._ready = {file: event for file, event in self._ready.items() if file in self._still_since}
        return [
            delivery
            for files in new.values()
            if self._has_settled(files, earlier)
            for delivery in self._deliveries([file for file in files if file in earlier])
        ]

    def _has_settled(self, files: Sequence[BlobInfo], earlier: dict[BlobInfo, int]) -> bool:
        """A batch that is being copied in comes in no order, so it is left until it is all there."""
        oldest_ms = min((self._still_since[file] for file in files), default=self._clock())
        return all(file in earlier for file in files) or self._clock() - oldest_ms > self._patience_ms

    def _untaken(self, folder: str, files: Sequence[BlobInfo]) -> list[BlobInfo]:
        taken = read(self._state, self._key(folder), TakenFiles).signatures
        names = {digest(file.key): file for file in files}
        if gone := set(taken) - set(names):
            update(self._state, self._key(folder), TakenFiles, lambda now: [now.signatures.pop(one, 0) for one in gone])
        return [file for name, file in names.items() if taken.get(name) != _signature(file)]

    def _deliveries(self, files: Sequence[BlobInfo]) -> Iterator[Delivery]:
        for file in files:
            if file not in self._ready and file not in self._refused and (event := self._take(file)):
                self._ready[file] = event
        ready = [file for file in files if file in self._ready]
        ready.sort(key=lambda file: (to_ms(self._ready[file].frame.captured_at), file.key))
        for file in ready:
            message = message_of(Topic.ARRIVED, self._ready[file])
            yield Delivery(message, partial(self._mark_taken, file))

    def _take(self, file: BlobInfo) -> Event | None:
        source = f"{self._source.name}/{file.key}"
        try:
            camera = camera_of(file.key, source)
            # An empty file may yet be written.
            check_size(file.size or 1, source)
        except InputError as error:
            log.warning("passed over %s", error)
            self._refused.add(file)
            return None
        try:
            stored = self._source.files.get(file.key)
        except OutageError as error:
            # It may be this file's permissions alone, which must not hold up the others.
            log.warning("cannot read %s yet: %s", source, error)
            return None
        if stored is None or len(stored.value) != file.size:
            return None
        if self._may_yet_be_finished(file, stored.value, source):
            return None
        time = self._frames.capture_time(camera, source, stored.value, stored.modified_ms)
        frame = FrameRef(time[0], camera, digest(stored.value))
        # The note of what has been taken is in the state, and may have been lost with it.
        event = None if self._frames.is_pruned(frame) else self._frames.keep(camera, source, stored.value, time)
        if event and not self._frames.has_result(frame):
            return event
        self._mark_taken(file)
        return None

    def _may_yet_be_finished(self, file: BlobInfo, photo: bytes, source: str) -> bool:
        """A file that is beyond hope goes on to ingest, which sets it aside with its reason."""
        try:
            self._deaths.risk(f"{source} {_signature(file)}", source, partial(check_whole, photo, source))
        except LethalError:
            return False
        except InputError:
            return self._clock() - self._still_since[file] < self._patience_ms
        return False

    def _mark_taken(self, file: BlobInfo) -> None:
        mark = {digest(file.key): _signature(file)}
        update(self._state, self._key(_folder_of(file)), TakenFiles, lambda taken: taken.signatures.update(mark))

    def _key(self, folder: str) -> str:
        return f"taken/{digest(self._source.name, folder)}"


def _folder_of(file: BlobInfo) -> str:
    return str(PurePosixPath(file.key).parent)


def _signature(file: BlobInfo) -> int:
    return zlib.crc32(f"{file.size} {file.modified_ms}".encode())
