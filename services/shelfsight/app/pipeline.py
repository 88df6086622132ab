"""Which stage reads which topic. One process and a cluster, `run`, `replay` and the tests all wire up here."""

import fcntl
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from shelfsight.app.losses import open_index, open_state
from shelfsight.app.models_in_use import adopt_models
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.ports import Handler
from shelfsight.core.topics import Topic
from shelfsight.ingest.stage import IngestStage
from shelfsight.realgram.stage import RealgramStage
from shelfsight.runtime.deaths import Deaths, Mortal
from shelfsight.runtime.runner import Runner, Stage, patiently
from shelfsight.runtime.wire import Wire
from shelfsight.search.stage import SearchStage
from shelfsight.tracking.stage import TrackingStage
from shelfsight.v1.records_pb2 import Bundle
from shelfsight.vision.stored_photos import StoredPhotos

ROUTES: dict[Service, tuple[Topic, Topic | None]] = {
    Service.INGEST: (Topic.ARRIVED, Topic.INGESTED),
    Service.DETECT: (Topic.INGESTED, Topic.DETECTED),
    Service.EMBED: (Topic.DETECTED, Topic.EMBEDDED),
    Service.SEARCH: (Topic.EMBEDDED, Topic.SEARCHED),
    Service.REALGRAM: (Topic.SEARCHED, Topic.FUSED),
    Service.TRACKING: (Topic.FUSED, Topic.TRACKED),
    Service.QUERY: (Topic.TRACKED, None),
}
_PHOTOS_UNDER_WAY = 4


class BusyError(InputError):
    """Another process is running the stages on this folder."""


def runner_of(system: System) -> Runner:
    return Runner(Wire(system.blobs, system.bus.largest_value), system.library.dead_letters, system.stopping)


def stage_handlers(system: System, services: Collection[Service]) -> dict[str, Handler]:
    """By the topic that each reads. Models and the index are opened now, so that a fault shows at the start."""
    bundle = patiently(lambda: adopt_models(system), system.stopping)
    photos = StoredPhotos(system.blobs, kept=_PHOTOS_UNDER_WAY if len(services) > 1 else 0)
    stages = patiently(lambda: {one: _stage(system, one, bundle, photos) for one in services}, system.stopping)
    patiently(lambda: open_state(system), system.stopping)
    runner = runner_of(system)
    return {
        ROUTES[name][0]: runner.for_stage(name, Mortal(stage, Deaths(system.state, name)), ROUTES[name][1])
        for name, stage in stages.items()
    }


@contextmanager
def running(system: System, handlers: Mapping[str, Handler]) -> Iterator[None]:
    """A handler's failure sets `system.stopping`, and is raised on the way out."""
    failures: list[BaseException] = []

    def fail(error: BaseException) -> None:
        if not system.stopping.is_set():
            failures.append(error)
        system.stopping.set()

    try:
        patiently(lambda: system.bus.start(handlers, fail), system.stopping)
        yield
    finally:
        system.stopping.set()
        system.bus.stop()
        if failures:
            raise failures[0]


def sole_runner(system: System) -> AbstractContextManager[None]:
    """Without Kafka, nothing else keeps two processes from handling one camera at once."""
    return nullcontext() if system.settings.kafka else locked(system.settings.data_dir)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "run.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(folder, "another shelfsight is already running on this folder") from None
        yield


def _stage(system: System, service: Service, bundle: Bundle, photos: StoredPhotos) -> Stage:
    match service:
        case Service.INGEST:
            return IngestStage(system.library, system.state, photos, system.clock)
        case Service.DETECT:
            system.detector(bundle)
            return system.detect_stage(photos)
        case Service.EMBED:
            system.embedder(bundle.embedder)
            return system.embed_stage(photos)
        case Service.SEARCH:
            open_index(system, bundle)
            return SearchStage(system.space, system.library)
        case Service.REALGRAM:
            return RealgramStage(system.state, system.settings.realgram)
        case Service.TRACKING:
            system.ranker(bundle.ranker)
            return TrackingStage(system.state, system.ranker)
        case Service.QUERY:
            from shelfsight.app.monitoring.frames import CountingFrames
            from shelfsight.query.stage import QueryStage

            stage = QueryStage(system.query)
            return (
                CountingFrames(stage, system.query.shelves, system.clock)
                if system.settings.monitoring.listen
                else stage
            )
