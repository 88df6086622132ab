"""Makes the index and the state again from the records."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shelfsight.app.losses import is_index_marked, is_state_marked, mark_index, mark_state
from shelfsight.app.models_in_use import configured_bundle
from shelfsight.app.pipeline import BusyError, running, sole_runner, stage_handlers
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.label_history import WINDOW_MS
from shelfsight.core.names import digest
from shelfsight.core.times import to_ms
from shelfsight.core.updates import copied, read
from shelfsight.detect.stage import DetectStage
from shelfsight.embed.stage import EmbedStage
from shelfsight.ingest.delivery import deliver, from_inbox
from shelfsight.query.findings.reviews import Reviews
from shelfsight.realgram.stage import history_key
from shelfsight.records.frames import MOST_AHEAD_MS, FrameRef
from shelfsight.records.labellings import announcement_of
from shelfsight.records.library import Library
from shelfsight.search.stage import SearchStage
from shelfsight.tracking.stage import track_ledger
from shelfsight.v1.events_pb2 import Event, ProductUpdate
from shelfsight.v1.records_pb2 import Bundle, Labelling
from shelfsight.v1.state_pb2 import LabelHistory
from shelfsight.vision.stored_photos import StoredPhotos

_LAST_FRAMES = 32
"""Of each camera. It reaches back past a night of dark ones."""


@dataclass(frozen=True)
class Rebuilt:
    """Unless `finished`, the cameras' frames and labels are waiting in the inbox."""

    products: int
    labellings: int
    cameras: int
    finished: bool


def rebuild_all(system: System, on_error: OnError) -> Rebuilt:
    """The old index serves until the new one is whole. Running it again after an interruption is safe."""
    library, bundle = system.library, configured_bundle(system)
    # These refuse a newer format before anything is written over it.
    is_state_marked(system)
    is_index_marked(system, bundle)
    products, labellings = _fill_index(system, bundle, on_error)
    mark_index(system, bundle)

    retired = library.models.bundles().previous.embedder
    library.models.activate(bundle)
    if retired not in ("", bundle.embedder, library.models.bundles().previous.embedder):
        system.index(retired).drop()

    # What was entered while the index was being filled has reached only the old one.
    for company in library.catalog.companies():
        for product in library.catalog.all(company):
            if products.get((company, product.product_id)) != library.catalog.update_for(company, product.product_id):
                library.catalog.announce(company, product.product_id)
    current = [one for company in library.catalog.companies() for one in library.labellings.all(company)]
    Reviews(system.state, system.blobs).restore()
    cameras = _restore_cameras(system, current)
    mark_state(system)
    for labelling in current:
        if labellings.get((labelling.company, labelling.id)) != labelling.revision:
            library.labellings.announce(labelling)
    return Rebuilt(len(products), len(labellings), cameras, _empty_inbox(system))


def _fill_index(
    system: System, bundle: Bundle, on_error: OnError
) -> tuple[dict[tuple[str, str], ProductUpdate], dict[tuple[str, str], int]]:
    """Returns what it has indexed: each product as it stood, and each labelling's revision."""
    library, products, labellings = system.library, {}, {}
    photos = StoredPhotos(system.blobs, kept=1)
    detect, embed = DetectStage(system.detector, photos), EmbedStage(system.embedder, photos)
    search = SearchStage(system.space, library)
    for event in _all_examples(library):
        if event.HasField("product"):
            products[event.company, event.product.product.product_id] = copied(event.product)
        else:
            labellings[event.company, event.labelling.labelling.id] = event.labelling.labelling.revision
        event.bundle.CopyFrom(bundle)
        try:
            search.handle(*embed.handle(*detect.handle(event)))
        except InputError as error:
            on_error(error)
    return products, labellings


def _all_examples(library: Library) -> Iterator[Event]:
    for company in library.catalog.companies():
        for product in library.catalog.all(company):
            yield Event(company=company, product=library.catalog.update_for(company, product.product_id))
        for labelling in library.labellings.all(company):
            update = library.labellings.update_for(company, labelling.id)
            yield Event(company=company, camera=labelling.camera, labelling=update)


def _restore_cameras(system: System, labellings: Sequence[Labelling]) -> int:
    """Sends the last frames and 30 days of labels again, in order, for each camera whose tracks are lost."""
    frames: dict[str, list[FrameRef]] = defaultdict(list)
    set_aside = system.library.dead_letters.event_ids()
    for frame in system.library.frames.all():
        if frame.captured_ms <= system.clock() + MOST_AHEAD_MS and digest(frame.key) not in set_aside:
            newest = frames[str(frame.camera)]
            (heapq.heappushpop if len(newest) == _LAST_FRAMES else heapq.heappush)(newest, frame)
    labelled: dict[str, list[Labelling]] = defaultdict(list)
    for labelling in labellings:
        if labelling.camera and labelling.labels:
            labelled[labelling.camera].append(labelling)

    restored = 0
    for camera in sorted({*frames, *labelled}):
        newest_ms = max((to_ms(one.captured_at) for one in labelled[camera]), default=0)
        recent = [one for one in labelled[camera] if to_ms(one.captured_at) >= newest_ms - WINDOW_MS]
        if not _is_remembered(system, camera, recent):
            # The caches are of the newest frame, so each earlier one would be taken as late, and get a full pass.
            for key in system.blobs.keys(f"reuse/{camera}"):
                system.blobs.delete(key)
            happenings = [(frame.captured_ms, frame.event()) for frame in frames[camera]]
            happenings += [(to_ms(one.captured_at), announcement_of(one)) for one in recent]
            for _, event in sorted(happenings, key=lambda happening: happening[0]):
                event.restoring = True
                system.library.inbox.announce(event)
            restored += 1
    return restored


def _is_remembered(system: System, camera: str, recent: Sequence[Labelling]) -> bool:
    """Frames that came after the state was lost have made tracks, but cannot have brought the labels back."""
    known = {one.id for one in read(system.state, history_key(camera), LabelHistory).labellings}
    return known.issuperset(one.id for one in recent) and bool(track_ledger(system.state).memory(camera).latest.id)


def _empty_inbox(system: System) -> bool:
    """False if that is the running services' job."""
    if system.settings.kafka:
        return False
    try:
        with sole_runner(system), running(system, stage_handlers(system, list(Service))):
            while deliveries := from_inbox(system.library.inbox):
                deliver(deliveries, system.bus)
    except BusyError:
        return False
    return True
