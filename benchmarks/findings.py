"""Out-of-stock and misplaced findings against what really happened in simulated stores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ladder import STORE_SEEDS, Rows

from shelfsight.app.replay import Replay, find_recorded, local_system
from shelfsight.core.errors import raise_error
from shelfsight.core.geometry import as_boxes, best_ious, covered_shares
from shelfsight.core.messages import to_boxes
from shelfsight.core.settings import Settings
from shelfsight.core.times import HOUR_MS, to_ms
from shelfsight.core.topics import Topic
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.inspection import Inspection
from shelfsight.query.structure.expectations import Expectations
from shelfsight.simulator.recording import LABEL_DELAY_HOURS, Recording, record_store
from shelfsight.simulator.store import SimulatedStore, StorePlan, Trade
from shelfsight.simulator.truth import SlotTruth
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.findings_pb2 import FINDING_EVENT_KIND_OPENED, Finding, FindingKind
from shelfsight.v1.findings_pb2 import FINDING_KIND_MISPLACED as MISPLACED
from shelfsight.v1.findings_pb2 import FINDING_KIND_OUT_OF_STOCK as OUT
from shelfsight.v1.layout_pb2 import PlannedPosition, Planogram
from shelfsight.v1.review_pb2 import Review
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

BUSY = Trade(sales=2.5, strays=0.1)
_KINDS = {OUT: "out of stock", MISPLACED: "misplaced"}
_DEADLINE_FRAMES = 2


@dataclass
class Episode:
    """One stock-out, or one stray pack's stay. `shown` counts the frames that had it in clear view."""

    kind: FindingKind.ValueType
    product_id: str
    slots: Sequence[SlotTruth]
    shown: int = 0
    found_after: int | None = None


@dataclass
class Score:
    episodes: list[Episode] = field(default_factory=list)
    counts: Counter[tuple[FindingKind.ValueType, str]] = field(default_factory=Counter)

    def figures(self, kind: FindingKind.ValueType) -> dict[str, float]:
        due = [one for one in self.episodes if one.kind == kind and one.shown >= _DEADLINE_FRAMES]
        delays = np.array([np.inf if one.found_after is None else one.found_after for one in due])
        return {
            "precision": 1 - self.counts[kind, "false"] / max(1, self.counts[kind, "raised"]),
            "recall": float(np.mean(delays <= _DEADLINE_FRAMES)),
            "recall_by_3rd": float(np.mean(delays <= _DEADLINE_FRAMES + 1)),
            "recall_ever": float(np.mean(delays < np.inf)),
            "events": len(due),
            "raised": self.counts[kind, "raised"],
            "false_by_passers_by": self.counts[kind, "obstructed"],
            "in_the_dark": self.counts[kind, "dark"],
        }


def simulated_findings() -> Rows:
    scores = {True: Score(), False: Score()}
    for seed in STORE_SEEDS:
        with TemporaryDirectory() as folder:
            recording, events = tracked_store(StorePlan(seed, days=4, cameras=2, trade=BUSY), Path(folder))
        for planned, score in scores.items():
            score_store(recording, events, score, planned=planned)
    for planned, score in scores.items():
        for kind, name in _KINDS.items():
            yield f"{name}, by {'planogram' if planned else 'history'}", score.figures(kind)


def tracked_store(plan: StorePlan, folder: Path) -> tuple[Recording, dict[Path, Event]]:
    recording = record_store(SimulatedStore(plan), folder, "store")
    shots, labelled = find_pack_shots(recording.catalog), read_labels(recording.labels)
    events = {}

    def listen(topic: Topic, event: Event) -> None:
        if topic == Topic.TRACKED:
            events[Path(event.frame.source)] = event

    with local_system(Settings()) as system:
        replay = Replay(system, listen, raise_error, LABEL_DELAY_HOURS * HOUR_MS)
        replay.run(find_recorded(system, recording.frames, raise_error), shots, labelled)
    return recording, events


def score_store(recording: Recording, events: Mapping[Path, Event], score: Score, *, planned: bool) -> None:
    """A finding is true if it is the first for a real episode: a stock-out by its product, a stray by its place."""
    pictured = {shot.product_id for shot in find_pack_shots(recording.catalog)}
    for _, paths in groupby(sorted(events), key=lambda path: path.parent):
        review, current = Review(), dict[object, Episode]()
        for path in paths:
            slots, frame = recording.slots.get(path, ()), events[path].frame
            docket = Docket(review, to_ms(frame.captured_at))
            state, planogram = events[path].shelves[0].state, _planogram(slots if planned else ())
            Inspection(frame, state, Expectations(planogram, has_pack_shot=pictured.__contains__)).carry_out(docket)
            opened = [one.finding for one in docket.events if one.kind == FINDING_EVENT_KIND_OPENED]
            if not slots:
                score.counts.update((finding.kind, "dark") for finding in opened)
                continue
            obstructions, before = recording.truth[path].obstructions, current
            current = dict(_episodes(slots, before))
            score.episodes += [episode for key, episode in current.items() if key not in before]
            for episode in current.values():
                episode.shown += covered_shares(as_boxes([one.box for one in episode.slots]), obstructions).max() < 0.1
            for finding in (finding for finding in opened if finding.kind in _KINDS):
                score.counts[finding.kind, "raised"] += 1
                if real := next((one for one in current.values() if _tells_of(finding, one)), None):
                    real.found_after = real.shown
                else:
                    score.counts[finding.kind, "false"] += 1
                    is_obstructed = covered_shares(to_boxes(finding.boxes), obstructions).max() > 0.1
                    score.counts[finding.kind, "obstructed"] += bool(is_obstructed)


def _episodes(slots: Sequence[SlotTruth], before: Mapping[object, Episode]) -> Iterator[tuple[object, Episode]]:
    """A product is out from when no facing of it is left and one of its places is bare, until a facing is back."""
    places, showing = defaultdict(list), {slot.showing for slot in slots}
    happening: dict[object, Episode] = {}
    for number, slot in enumerate(slots):
        places[slot.planned].append(slot)
        if slot.showing not in ("", slot.planned):
            happening[number] = Episode(MISPLACED, slot.showing, [slot])
    for product_id, own in places.items():
        if product_id not in showing and (product_id in before or any(not slot.showing for slot in own)):
            happening[product_id] = Episode(OUT, product_id, own)
    for key, episode in happening.items():
        if key in before:
            before[key].slots = episode.slots
        yield key, before.get(key, episode)


def _tells_of(finding: Finding, episode: Episode) -> bool:
    if finding.kind != episode.kind or episode.found_after is not None:
        return False
    if finding.kind == OUT:
        return finding.product_id == episode.product_id
    return bool(best_ious(to_boxes(finding.boxes), as_boxes([episode.slots[0].box]))[0] > 0.3)


def _planogram(slots: Sequence[SlotTruth]) -> Planogram:
    """The store issues a new one whenever it changes the shelf."""
    planogram = Planogram(version=1)
    for _, row in groupby(slots, key=lambda slot: slot.row):
        planogram.rows.add(positions=[PlannedPosition(product_id=slot.planned) for slot in row])
    return planogram
