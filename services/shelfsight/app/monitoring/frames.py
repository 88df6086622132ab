"""Counts what each frame shows, as it leaves the last stage."""

from collections.abc import Sequence
from functools import cache

from shelfsight.core.times import SECOND_MS, Clock, to_ms
from shelfsight.query.shelves import Shelves
from shelfsight.runtime.metrics import FACINGS, FOLLOWED, FRAME_SECONDS, FRAMES, PARTIAL_SCANS, REUSED_VECTORS
from shelfsight.runtime.runner import Stage
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.shelf_pb2 import QUALITY_OK, Quality, ShelfState

_QUALITIES = {number: name.removeprefix("QUALITY_").lower() for name, number in Quality.items() if number}


class CountingFrames:
    def __init__(self, stage: Stage, shelves: Shelves, clock: Clock) -> None:
        self._stage = stage
        self._shelves = shelves
        self._clock = clock

    def handle(self, event: Event) -> Sequence[Event]:
        if event.restoring or not event.HasField("frame"):
            return self._stage.handle(event)
        before = [self._shelves.state(update.state.shelf) for update in event.shelves]
        outputs = self._stage.handle(event)
        self._count(event, before)
        return outputs

    def _count(self, event: Event, before: Sequence[ShelfState]) -> None:
        frame, company = event.frame, event.company
        start_counts(company)
        FRAMES.labels(company, _QUALITIES[frame.quality]).inc()
        FRAME_SECONDS.observe(max(0, self._clock() - to_ms(frame.received_at)) / SECOND_MS)
        PARTIAL_SCANS.inc(bool(frame.follows))
        REUSED_VECTORS.inc(frame.reused_vectors)
        if frame.quality != QUALITY_OK:
            return
        named = sum(bool(facing.product.product_id) for facing in frame.facings)
        FACINGS.labels(company, "named").inc(named)
        FACINGS.labels(company, "unknown").inc(len(frame.facings) - named)
        for was, update in zip(before, event.shelves, strict=True):
            if to_ms(was.captured_at) < to_ms(frame.captured_at):
                old, new = _visible_names(was), _visible_names(update.state)
                kept = [old[track] == new[track] for track in old.keys() & new.keys()]
                FOLLOWED.labels(company, "kept").inc(sum(kept))
                FOLLOWED.labels(company, "changed").inc(len(kept) - sum(kept))


@cache
def start_counts(company: str) -> None:
    """At zero, as Prometheus cannot see the rise of a series that begins above it."""
    for counter, values in (
        (FRAMES, _QUALITIES.values()),
        (FACINGS, ("named", "unknown")),
        (FOLLOWED, ("kept", "changed")),
    ):
        for value in values:
            counter.labels(company, value)


def _visible_names(state: ShelfState) -> dict[str, str]:
    """By track. A label's renaming is already in the state that the next frame is compared with."""
    return {place.track_id: place.product_id for place in state.places if not place.hidden}
