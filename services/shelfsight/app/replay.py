"""Runs recorded frames and their labels through every stage, in the order in which they happened."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from shelfsight.app.importing import frame_of, import_pack_shots, labels_of
from shelfsight.app.pipeline import running, sole_runner, stage_handlers
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.names import DEFAULT_COMPANY, digest
from shelfsight.core.ports import Handler, Message
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.core.topics import Topic
from shelfsight.ingest.delivery import deliver, from_inbox
from shelfsight.ingest.paths import camera_of
from shelfsight.records.frames import FrameRef, name_key
from shelfsight.records.labellings import Subject
from shelfsight.runtime.wire import message_of
from shelfsight.v1.events_pb2 import DeadLetter, Event, TimeSource
from shelfsight.v1.records_pb2 import Label
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.labels.dataset import LabelledPhoto
from shelfsight.vision.photos import find_photos, read_photo_file

Listener = Callable[[Topic, Event], None]
"""Told of each frame as it leaves search, realgram and tracking, and of each labelling as it leaves search.

It is called from those stages' own threads.
"""

_OVERHEARD = (Topic.SEARCHED, Topic.FUSED, Topic.TRACKED)


@dataclass(frozen=True)
class Recorded:
    frame: FrameRef
    path: Path
    time_source: TimeSource.ValueType


def find_recorded(system: System, folder: Path, on_error: OnError) -> list[Recorded]:
    """In order of capture. Copies of a file with one capture time are one frame."""
    if not folder.is_dir():
        raise InputError(folder, "not a folder of frames" if folder.exists() else "no such folder")
    recorded = []
    paths = find_photos(folder, on_error)
    if not paths:
        raise InputError(folder, "no photos in this folder")
    for path in paths:
        try:
            camera, photo = camera_of(path.relative_to(folder).as_posix(), str(path)), read_photo_file(path)
        except InputError as error:
            on_error(error)
            continue
        at_ms, source = system.library.frames.capture_time(camera, path.name, photo, path.stat().st_mtime_ns // 10**6)
        recorded.append(Recorded(FrameRef(at_ms, camera, digest(photo)), path, source))
    distinct = {one.frame: one for one in reversed(recorded)}
    return sorted(distinct.values(), key=lambda one: (one.frame.captured_ms, one.frame.camera, one.path))


def sort_out(
    labelled: Sequence[LabelledPhoto], recorded: Sequence[Recorded], on_error: OnError
) -> tuple[dict[FrameRef, list[LabelledPhoto]], dict[str, list[LabelledPhoto]]]:
    """The labelled photos of each frame, and by file name those that are no frame's."""
    namesakes: dict[str, list[FrameRef]] = defaultdict(list)
    for one in recorded:
        namesakes[name_key(one.path.name)].append(one.frame)
    frames: dict[FrameRef, list[LabelledPhoto]] = defaultdict(list)
    examples: dict[str, list[LabelledPhoto]] = defaultdict(list)
    for photo in labelled:
        try:
            frame = frame_of(photo.path, read_photo_file(photo.path), namesakes[name_key(photo.path.name)])
        except InputError as error:
            on_error(error)
            continue
        if photo.product_ids:
            (frames[frame] if frame else examples[photo.path.name]).append(photo)
    return frames, examples


@contextmanager
def local_system(settings: Settings, data_dir: Path | None = None) -> Iterator[System]:
    """With the configured models and thresholds, but never a server: a replay must not touch a live installation."""
    with TemporaryDirectory(prefix="shelfsight-") as scratch:
        local = dict.fromkeys(("kafka", "redis", "qdrant", "triton", "s3")) | {"data_dir": data_dir or Path(scratch)}
        settings = settings.model_copy(update=local)
        # Scratch state has no later frames for a wrong clock to hold up, so no date is too far ahead.
        yield System(settings) if data_dir else System(settings, lambda: system_clock() + 36_500 * DAY_MS, scratch=True)


class Replay:
    """`label_delay_ms` is how long after its frame a labelling arrives. It never arrives before the frame is named."""

    def __init__(self, system: System, listener: Listener, on_error: OnError, label_delay_ms: int = 0) -> None:
        self._system = system
        self._listener = listener
        self._on_error = on_error
        self._label_delay_ms = label_delay_ms
        self._under_way: list[Future[None]] = []

    def run(self, recorded: Sequence[Recorded], shots: Sequence[PackShot], labelled: Sequence[LabelledPhoto]) -> None:
        """Pack shots, and labelled photos that are no frame's, are given to every company among the frames."""
        companies = sorted({one.frame.camera.company for one in recorded}) or [DEFAULT_COMPANY]
        frames_labelled, examples = sort_out(labelled, recorded, self._on_error)
        due: list[tuple[int, FrameRef]] = []
        with self._pipeline():
            for company in companies:
                import_pack_shots(self._system.library, company, shots, self._on_error)
                for namesakes in examples.values():
                    self._label(company, namesakes, None)
            self._drain()
            for one in recorded:
                while due and due[0][0] < one.frame.captured_ms:
                    self._label_frame(heapq.heappop(due)[1], frames_labelled)
                self._send(one)
                if one.frame in frames_labelled:
                    heapq.heappush(due, (one.frame.captured_ms + self._label_delay_ms, one.frame))
            for _, frame in sorted(due):
                self._label_frame(frame, frames_labelled)
            self._drain()

    def _label_frame(self, frame: FrameRef, frames_labelled: dict[FrameRef, list[LabelledPhoto]]) -> None:
        self._drain()
        self._label(frame.camera.company, frames_labelled.pop(frame), frame)
        self._drain()

    def _label(self, company: str, photos: Sequence[LabelledPhoto], frame: FrameRef | None) -> None:
        """Two datasets may each label some of one photo's products."""
        labels: dict[Subject, list[Label]] = defaultdict(list)
        for photo in photos:
            try:
                subject = Subject(company, read_photo_file(photo.path), photo.path.name, frame)
                labels[subject] += [label for label in labels_of(photo) if label not in labels[subject]]
            except InputError as error:
                self._on_error(error)
        for subject, own in labels.items():
            try:
                self._system.library.labellings.submit(subject, own, "replay", complete=False, replacing=0)
            except InputError as error:
                self._on_error(error)

    def _send(self, one: Recorded) -> None:
        try:
            photo = read_photo_file(one.path)
        except InputError as error:
            return self._on_error(error)
        time = one.frame.captured_ms, one.time_source
        event = self._system.library.frames.keep(one.frame.camera, str(one.path), photo, time)
        message = message_of(Topic.ARRIVED, event)
        if self._system.scratch:
            # Only to survive a crash must a camera's frame wait for the last to finish. The queues keep their order.
            message = replace(message, key=event.id)
        sent = self._system.bus.send(message)
        if self._system.scratch:
            sent.add_done_callback(lambda _: self._system.blobs.delete(event.frame.photo_key))
        self._under_way = [*(earlier for earlier in self._under_way if not earlier.done()), sent]
        return None

    def _drain(self) -> None:
        for sent in self._under_way:
            sent.result()
        while deliveries := from_inbox(self._system.library.inbox):
            deliver(deliveries, self._system.bus)

    @contextmanager
    def _pipeline(self) -> Iterator[None]:
        with sole_runner(self._system):
            handlers = stage_handlers(self._system, list(Service))
            handlers |= {topic: self._overhearing(handlers[topic]) for topic in _OVERHEARD}
            with running(self._system, handlers | {Topic.DEAD_LETTERS: self._report}):
                yield

    def _overhearing(self, handler: Handler) -> Handler:
        def handle(message: Message) -> Sequence[Message]:
            if (event := Event.FromString(message.value)).HasField("frame") or message.topic == Topic.SEARCHED:
                self._listener(Topic(message.topic), event)
            return handler(message)

        return handle

    def _report(self, message: Message) -> list[Message]:
        letter = DeadLetter.FromString(message.value)
        source, _, cause = letter.reason.partition(": ")
        self._on_error(InputError(source, cause))
        return []
