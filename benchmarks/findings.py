"""Findings against what really happened in simulated stores, and on real shelves where only people pass."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from episodes import KINDS, Episode, Score
from ladder import STORE_SEEDS, Rows
from real_series import cut_out_people, make_series

from shelfsight.app.replay import Replay, find_recorded, local_system
from shelfsight.core.errors import raise_error
from shelfsight.core.settings import Settings
from shelfsight.core.times import HOUR_MS, to_ms
from shelfsight.core.topics import Topic
from shelfsight.learning.series import Series
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.inspection import Inspection
from shelfsight.query.findings.wording import kind_name
from shelfsight.query.structure.expectations import Expectations
from shelfsight.simulator.recording import LABEL_DELAY_HOURS, Recording, record_store
from shelfsight.simulator.store import SimulatedStore, StorePlan, Trade
from shelfsight.simulator.truth import SlotTruth
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.findings_pb2 import FINDING_EVENT_KIND_OPENED, FINDING_KIND_PLANOGRAM_MISMATCH, Finding
from shelfsight.v1.layout_pb2 import PlannedPosition, Planogram
from shelfsight.v1.review_pb2 import Review
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

_BUSY = Trade(sales=2.5, strays=0.1)


def simulated_findings() -> Rows:
    scores = {"planogram": Score(), "history": Score()}
    for seed in STORE_SEEDS:
        with TemporaryDirectory() as folder:
            store = SimulatedStore(StorePlan(seed, days=4, cameras=2, trade=_BUSY))
            recording = record_store(store, Path(folder), "store")
            shots, labelled = find_pack_shots(recording.catalog), read_labels(recording.labels)
            events = tracked(Series(recording.frames, shots, labelled, LABEL_DELAY_HOURS * HOUR_MS))
            for basis, score in scores.items():
                score_store(recording, events, score, planned=basis == "planogram")
    for basis, score in scores.items():
        yield from ((f"{name}, by {basis}", score.figures(kind)) for kind, name in KINDS.items())
    yield (
        "mismatches with a true planogram",
        {"raised": scores["planogram"].counts[FINDING_KIND_PLANOGRAM_MISMATCH, "raised"]},
    )


def real_findings(data: Path) -> Rows:
    """No pack moves, so any finding about stock is false."""
    photos, examples = read_labels(data / "milk/test"), read_labels(data / "milk/labelled")
    people = cut_out_people(data / "aisle/aisle.gif")
    with TemporaryDirectory() as folder:
        events = tracked(make_series(photos, examples, Path(folder), STORE_SEEDS[0], people))
    openings = _openings(events, lambda _: Expectations(Planogram()))
    kinds = Counter(kind_name(finding.kind) for _, opened in openings for finding in opened)
    counts = {name.replace(" ", "_"): kinds[name] for name in ("out of stock", "low stock", "misplaced")}
    yield "findings on milk series with people", {"frames": len(events), **counts}


def tracked(series: Series) -> dict[Path, Event]:
    events = {}

    def listen(topic: Topic, event: Event) -> None:
        if topic == Topic.TRACKED:
            events[Path(event.frame.source)] = event

    with local_system(Settings()) as system:
        replay = Replay(system, listen, raise_error, series.label_delay_ms)
        replay.run(find_recorded(system, series.frames, raise_error), series.shots, series.labelled)
    return events


def score_store(recording: Recording, events: Mapping[Path, Event], score: Score, *, planned: bool) -> None:
    pictured = {shot.product_id for shot in find_pack_shots(recording.catalog)}

    def expectations_at(path: Path) -> Expectations:
        slots = recording.slots.get(path, ()) if planned else ()
        return Expectations(_planogram(slots), has_pack_shot=pictured.__contains__)

    for _, openings in groupby(_openings(events, expectations_at), key=lambda opening: opening[0].parent):
        current: dict[object, Episode] = {}
        for path, opened in openings:
            if path in recording.slots:
                current = score.judge(opened, recording.slots[path], recording.truth[path].obstructions, current)
            else:
                score.counts.update((finding.kind, "dark") for finding in opened)


def _openings(
    events: Mapping[Path, Event], expectations_at: Callable[[Path], Expectations]
) -> Iterator[tuple[Path, list[Finding]]]:
    """The findings that each frame opens, camera by camera."""
    for _, paths in groupby(sorted(events), key=lambda path: path.parent):
        review = Review()
        for path in paths:
            frame, (update,) = events[path].frame, events[path].shelves
            docket = Docket(review, to_ms(frame.captured_at))
            Inspection(frame, update.state, expectations_at(path)).carry_out(docket)
            yield path, [event.finding for event in docket.events if event.kind == FINDING_EVENT_KIND_OPENED]


def _planogram(slots: Sequence[SlotTruth]) -> Planogram:
    """The store issues a new one whenever it changes the shelf."""
    planogram = Planogram(version=1)
    for _, row in groupby(slots, key=lambda slot: slot.row):
        planogram.rows.add(positions=[PlannedPosition(product_id=slot.planned) for slot in row])
    return planogram
