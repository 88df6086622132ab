"""Which frames have had their time, and are needed by nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from shelfsight.app.system import System
from shelfsight.core.names import Address
from shelfsight.core.times import DAY_MS
from shelfsight.core.updates import read_all
from shelfsight.records.agenda import day_of
from shelfsight.records.frames import Arrival, FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.tracking.stage import track_ledger
from shelfsight.v1.review_pb2 import Review

_UNFINISHED_GRACE_MS = 30 * DAY_MS
"""A frame with no result may be waiting out a long outage."""


@dataclass(frozen=True)
class Expired:
    """Blobs to delete, each wave after the one before it, between `prepare` and `finish`."""

    kind: str = ""
    count: int = 0
    waves: Sequence[Sequence[str]] = ()
    prepare: Callable[[], object] = lambda: None
    finish: Callable[[], object] = lambda: None


def old_frames(system: System, before_ms: int) -> Iterator[Expired]:
    """A camera's day at a time. A frame that is needed for now keeps its entry, and is looked at again next time."""
    frames, needs = system.library.frames, _Needs(system)
    for day in frames.arrivals.days_before(before_ms):
        is_overdue = day < day_of(before_ms - _UNFINISHED_GRACE_MS)
        arrivals = map(Arrival.parse, frames.arrivals.entries(day))
        for _, group in groupby(arrivals, key=lambda one: one.frame.folder):
            own = list(group)
            finished = frames.finished_beside(own[0].frame)
            labelled = [one for one in own if needs.is_labelled(one.frame)]
            unneeded = [one for one in own if one not in labelled and not needs.is_in_use(one.frame)]
            old = [one for one in unneeded if is_overdue or one.frame.id in finished]
            refs = {one.frame for one in old}
            # The page lists frames by their results, so those go first.
            waves = (
                [one.result_key for one in refs] + [one.name_key for one in old if one.name_digest],
                [one.key for one in refs],
                [frames.arrivals.key(day, one.entry) for one in (*old, *labelled)],
            )
            yield Expired("frames", len(refs), waves, partial(frames.note_pruned, refs))
        yield Expired(finish=partial(frames.arrivals.close, day))


class _Needs:
    def __init__(self, system: System) -> None:
        self._system = system
        self._labellings = cache(self._read_labellings)
        self._shown = cache(self._read_shown)
        self._tracked = cache(self._read_tracked)
        self._set_aside = cache(system.library.dead_letters.event_ids)

    def is_labelled(self, frame: FrameRef) -> bool:
        """Its labels have a copy of the photo, but the page edits them on the frame."""
        company = frame.camera.company
        return Subject(company, b"", "", frame).labelling_id in self._labellings(company)

    def is_in_use(self, frame: FrameRef) -> bool:
        is_shown = frame.id in self._shown(frame.camera.store_id) or frame.id == self._tracked(frame.camera)
        return is_shown or frame.event().id in self._set_aside()

    def _read_labellings(self, company: str) -> set[str]:
        return {key.rpartition("/")[2] for key in self._system.blobs.keys(f"labellings/{company}")}

    def _read_shown(self, store_id: str) -> set[str]:
        """From the records, which hold even when the state is lost. A rebuild needs these frames."""
        return {
            frame_id
            for review in read_all(self._system.blobs, f"reviews/{store_id}", Review)
            for frame_id in (review.frame_id, review.layout.frame_id, *(c.finding.frame_id for c in review.concerns))
        }

    def _read_tracked(self, camera: Address) -> str:
        """The frame that the review queue asks about."""
        return track_ledger(self._system.state).memory(str(camera)).placed.id
