"""The tracking stage."""

from collections.abc import Callable
from functools import partial

from shelfsight.core.ports import State
from shelfsight.core.times import to_ms
from shelfsight.core.updates import copied
from shelfsight.runtime.ledger import Ledger
from shelfsight.tracking.anchors import apply_labelling
from shelfsight.tracking.follow import follow
from shelfsight.tracking.ranker import Rank
from shelfsight.tracking.restarts import change_embedder, cut_off
from shelfsight.tracking.shelves import carry_gaps, past_states, present_states
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Event, Facing, Frame, ShelfUpdate
from shelfsight.v1.state_pb2 import Tracks


class TrackingStage:
    def __init__(self, state: State, ranker_of: Callable[[str], Rank | None]) -> None:
        self._ledger = track_ledger(state)
        self._ranker_of = ranker_of

    def handle(self, event: Event) -> list[Event]:
        ranked = partial(track_frame, ranker=self._ranker_of(event.bundle.ranker))
        step = ranked if event.HasField("frame") else track_labelling
        return self._ledger.apply(event.camera, event.id, lambda memory: step(memory, copied(event)))


def track_ledger(state: State) -> Ledger[Tracks, Event]:
    """By camera."""
    return Ledger(state, "tracks", Tracks, Event)


def track_frame(memory: Tracks, event: Event, ranker: Rank | None = None) -> Event:
    frame = event.frame
    frame.late = to_ms(frame.captured_at) < to_ms(memory.latest.captured_at)
    if frame.late:
        _finish(frame, [facing for facing in frame.facings if not facing.faint])
        event.shelves.extend(ShelfUpdate(state=state) for state in past_states(frame, event.camera))
        return event

    causes, lost = {}, []
    if frame.HasField("placement"):
        causes = cut_off(memory, frame)
        if frame.facings and memory.embedder != event.bundle.embedder:
            change_embedder(memory, frame)
            memory.embedder = event.bundle.embedder
        lost = follow(memory, frame, event.id, ranker)
        _finish(frame, [facing for facing in frame.facings if facing.track_id])
        carry_gaps(memory, frame)
        memory.placed.CopyFrom(_header(frame))
    else:
        _finish(frame, [facing for facing in frame.facings if not facing.faint])
    if frame.quality == shelf_pb2.QUALITY_OK:
        memory.observed_ms = to_ms(frame.captured_at)
    memory.latest.CopyFrom(_header(frame))
    for state in present_states(memory, event.camera):
        event.shelves.add(state=state, cause=causes.get(state.shelf, shelf_pb2.CAUSE_SEEN), lost_track_ids=lost)
    return event


def track_labelling(memory: Tracks, event: Event) -> Event:
    if not memory.tracks:
        memory.embedder = event.bundle.embedder
    apply_labelling(memory, event.labelling, comparable=memory.embedder == event.bundle.embedder)
    event.labelling.ClearField("vectors")
    for state in present_states(memory, event.camera):
        event.shelves.add(state=state, cause=shelf_pb2.CAUSE_LABEL)
    return event


def _finish(frame: Frame, facings: list[Facing]) -> None:
    """Leaves the frame with what it shows, and without the working."""
    shown = Frame(facings=facings)
    for field in ("facings", "vectors", "yardstick", "precedents", "labelled_places", "labelled_products"):
        frame.ClearField(field)
    frame.MergeFrom(shown)


def _header(frame: Frame) -> Frame:
    header = copied(frame)
    for field in ("facings", "gaps", "obstructions"):
        header.ClearField(field)
    return header
