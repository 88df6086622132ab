"""The ladder: what realgram and tracking add to search, on simulated stores and on series made from real photos."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from real_series import cut_out_people, make_series
from series import RUNGS, Outcome, Series, Tally, run, score

from shelfsight.core.geometry import ious
from shelfsight.core.messages import to_boxes
from shelfsight.core.times import HOUR_MS
from shelfsight.query.changes import changes_between
from shelfsight.simulator.recording import LABEL_DELAY_HOURS, record_store
from shelfsight.simulator.store import SimulatedStore, StorePlan
from shelfsight.v1 import shelf_pb2
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

# Thresholds were chosen on other seeds. Never tune on these.
_STORE_SEEDS = (800_001, 800_002, 800_003)
_SERIES_SEED = 800_001
_EVERY_NTH_PHOTO = {"milk": 1, "tobacco": 5}
_LEAVINGS = (shelf_pb2.CHANGE_KIND_GONE, shelf_pb2.CHANGE_KIND_REPLACED)

Rows = Iterator[tuple[str, dict[str, float]]]


def simulated_series(plan: StorePlan, folder: Path) -> Series:
    recording = record_store(SimulatedStore(plan), folder, "store")
    truth = {path: (shelf.boxes, shelf.product_ids) for path, shelf in recording.truth.items()}
    shots, labelled = find_pack_shots(recording.catalog), read_labels(recording.labels)
    return Series(recording.frames, truth, shots, labelled, LABEL_DELAY_HOURS * HOUR_MS)


def simulated_ladder() -> Rows:
    totals = {rung: Tally() for rung in RUNGS}
    for seed in _STORE_SEEDS:
        with TemporaryDirectory() as folder:
            series = simulated_series(StorePlan(seed, days=7, cameras=2), Path(folder))
            tallies = score(series, run(series))
        yield f"simulated store {seed}", {rung.split()[-1]: one.figures()["accuracy"] for rung, one in tallies.items()}
        totals = {rung: totals[rung] + tallies[rung] for rung in RUNGS}
    yield from _rows("simulated stores", totals)


def real_ladder(data: Path) -> Rows:
    people = cut_out_people(data / "aisle/aisle.gif")
    total = Tally()
    for name, step in _EVERY_NTH_PHOTO.items():
        photos, examples = read_labels(data / name / "test")[::step], read_labels(data / name / "labelled")
        with TemporaryDirectory() as folder:
            series = make_series(photos, examples, Path(folder) / "swaps", _SERIES_SEED)
            tallies = score(series, run(series))
            total += tallies[RUNGS[-1]]
            yield from _rows(f"{name} series", tallies)
            series = make_series(photos, examples, Path(folder) / "people", _SERIES_SEED, people)
            yield f"{name} series with people", reported_gone(series, run(series))
    yield from _rows("both series", {RUNGS[-1]: total})


def reported_gone(series: Series, outcomes: Mapping[Path, Outcome]) -> dict[str, float]:
    """On shelves where nothing changes: labelled products that dropped out of the shelf's state, hidden or not.

    `stray_changes` counts every report that the camera saw something go or be replaced, unlabelled boxes included.
    """
    states: dict[str, shelf_pb2.ShelfState] = defaultdict(shelf_pb2.ShelfState)
    held: dict[str, set[int]] = defaultdict(set)
    counts: Counter[str] = Counter(places=0, hidden=0, gone=0, stray_changes=0)
    for path in sorted(outcomes):
        (update,), (boxes, names) = outcomes[path].event.shelves, series.truth[path]
        state = update.state
        changes = changes_between(states[state.shelf], update, "")
        counts["stray_changes"] += sum(one.cause == shelf_pb2.CAUSE_SEEN and one.kind in _LEAVINGS for one in changes)
        counts.update(places=len(state.places), hidden=sum(place.hidden for place in state.places))
        states[state.shelf] = state
        if state.quality == shelf_pb2.QUALITY_OK:
            near = ious(boxes, to_boxes(place.box for place in state.places)) > 0.3
            holding = {int(i) for i, j in np.argwhere(near) if state.places[int(j)].product_id == names[i]}
            counts["gone"] += len(held[state.shelf] - holding)
            held[state.shelf] = holding
    return dict(counts)


def _rows(title: str, tallies: Mapping[str, Tally]) -> Rows:
    return ((f"{title}: {rung}", tally.figures()) for rung, tally in tallies.items())
