"""The ladder: what each stage adds to search, on simulated stores and on series made from real photos."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from real_series import cut_out_people, make_series
from series import Tally, score

from shelfsight.app.models_in_use import configured_ranker
from shelfsight.app.taping import record_tape
from shelfsight.core.errors import raise_error
from shelfsight.core.geometry import ious
from shelfsight.core.messages import to_boxes
from shelfsight.core.settings import Settings
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.learning.calibration import calibration_error
from shelfsight.learning.judging import Judged, judge
from shelfsight.learning.practice import simulated_series
from shelfsight.learning.rehearsal import TRACKING, Outcome, outcomes_of
from shelfsight.learning.series import Series, Tape
from shelfsight.learning.tuning import tune
from shelfsight.query.changes import changes_between
from shelfsight.simulator.store import StorePlan
from shelfsight.v1 import shelf_pb2
from shelfsight.vision.labels.dataset import read_labels

# Thresholds were chosen on other seeds. Never tune on these.
STORE_SEEDS = (800_001, 800_002, 800_003)
_SERIES_SEED = 800_001
_TUNING_PLAN, _TRIALS = StorePlan(700_001, days=4), 20
_TUNED = "with tracking, tuned"
_EVERY_NTH_PHOTO = {"milk": 1, "tobacco": 5}
_LEAVINGS = (shelf_pb2.CHANGE_KIND_GONE, shelf_pb2.CHANGE_KIND_REPLACED)

Rows = Iterator[tuple[str, dict[str, float]]]


def simulated_ladder() -> Rows:
    with TemporaryDirectory() as folder:
        tape = _taped(simulated_series(_TUNING_PLAN, Path(folder)))
        tuned = tune(tape, RealgramSettings(), _TRIALS).settings
    yield "tuned realgram", tuned.model_dump()
    totals: dict[str, Tally] = defaultdict(Tally)
    judged: list[Judged] = []
    for seed in STORE_SEEDS:
        with TemporaryDirectory() as folder:
            tape = _taped(simulated_series(StorePlan(seed, days=7, cameras=2), Path(folder)))
            outcomes = _outcomes(tape)
            for outcome, rival in zip(outcomes, outcomes_of(tape, tuned, None), strict=True):
                outcome.answers[_TUNED] = rival.answers[TRACKING]
            own = list(judge(tape, outcomes))
        tallies, judged = score(own), judged + [one for one in own if one.basis]
        yield f"simulated store {seed}", {rung.split()[-1]: one.figures()["accuracy"] for rung, one in tallies.items()}
        totals |= {rung: totals[rung] + tally for rung, tally in tallies.items()}
    yield from _rows("simulated stores", totals)
    yield "simulated stores: size variants", _on_size_variants(judged)
    yield "simulated stores: calibration", _calibration(judged)


def real_ladder(data: Path) -> Rows:
    people = cut_out_people(data / "aisle/aisle.gif")
    for name, step in _EVERY_NTH_PHOTO.items():
        photos, examples = read_labels(data / name / "test")[::step], read_labels(data / name / "labelled")
        with TemporaryDirectory() as folder:
            tape = _taped(make_series(photos, examples, Path(folder) / "swaps", _SERIES_SEED))
            judged = list(judge(tape, _outcomes(tape)))
            yield from _rows(f"{name} series", score(judged))
            yield f"{name} series: calibration", _calibration(judged)
            tape = _taped(make_series(photos, examples, Path(folder) / "people", _SERIES_SEED, people))
            yield f"{name} series with people", reported_gone(tape, _outcomes(tape))


def reported_gone(tape: Tape, outcomes: Sequence[Outcome]) -> dict[str, float]:
    """On shelves where nothing changes: labelled products that dropped out of the shelf's state, hidden or not.

    `stray_changes` counts every report that the camera saw something go or be replaced, unlabelled boxes included.
    """
    states: dict[str, shelf_pb2.ShelfState] = defaultdict(shelf_pb2.ShelfState)
    held: dict[str, set[int]] = defaultdict(set)
    counts: Counter[str] = Counter(places=0, hidden=0, gone=0, stray_changes=0)
    for outcome in outcomes:
        (update,), (boxes, names) = outcome.event.shelves, tape.truth[outcome.path]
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


def _taped(series: Series) -> Tape:
    return record_tape(series, Settings(), series.frames.with_name("tape"), raise_error)


def _outcomes(tape: Tape) -> list[Outcome]:
    return outcomes_of(tape, RealgramSettings(), configured_ranker(Settings()))


def _calibration(judged: Sequence[Judged]) -> dict[str, float]:
    return {"error": calibration_error([belief for one in judged for belief in one.beliefs])}


def _on_size_variants(judged: Sequence[Judged]) -> dict[str, float]:
    """Packs whose artwork was seen in two sizes in these stores. A simulated product's id ends with its weight."""
    artworks = Counter(name.rsplit(" ", 2)[0] for name in {name for one in judged for name in one.truth[1]})
    variants = np.array([artworks[name.rsplit(" ", 2)[0]] > 1 for one in judged for name in one.truth[1]])
    rights = {rung: np.concatenate([one.right(rung) for one in judged])[variants] for rung in judged[0].said}
    return {"facings": int(variants.sum())} | {rung.split()[-1]: right.mean() for rung, right in rights.items()}


def _rows(title: str, tallies: Mapping[str, Tally]) -> Rows:
    return ((f"{title}: {rung}", tally.figures()) for rung, tally in tallies.items())
