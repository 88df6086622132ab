"""Scores each rung of the ladder over a series of frames whose truth is known."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measures import match

from shelfsight.app.replay import Replay, find_recorded
from shelfsight.app.system import System
from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.errors import raise_error
from shelfsight.core.geometry import as_boxes, warped
from shelfsight.core.messages import to_boxes
from shelfsight.core.settings import Settings
from shelfsight.core.times import to_ms
from shelfsight.core.topics import Topic
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.labels.dataset import LabelledPhoto

COPY = "copy the last labels"
STAGES = {Topic.SEARCHED: "search alone", Topic.FUSED: "with realgram", Topic.TRACKED: "with tracking"}
RUNGS = (COPY, *STAGES.values())
_NEVER = 99

Named = tuple[Boxes, Sequence[str]]
"""Boxes, and the product in each. An empty name is unknown."""


@dataclass(frozen=True)
class Series:
    frames: Path
    truth: Mapping[Path, Named]
    shots: Sequence[PackShot]
    labelled: Sequence[LabelledPhoto]
    label_delay_ms: int = 0


@dataclass
class Outcome:
    """A frame as tracking left it, and each stage's answer."""

    event: Event = field(default_factory=Event)
    answers: dict[str, Named] = field(default_factory=dict)


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    frames_to_follow: list[int] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.counts + other.counts, self.frames_to_follow + other.frames_to_follow)

    def figures(self) -> dict[str, float]:
        counts, delays = self.counts, np.array(self.frames_to_follow)
        return {
            "accuracy": counts["right"] / counts["facings"],
            "on_changed": counts["changed right"] / max(1, counts["changed"]),
            "flicker": counts["flickers"] / counts["unchanged"],
            "followed_by_2nd": float(np.mean(delays <= 2)) if len(delays) else 0,
            "frames_to_follow": float(delays[delays < _NEVER].mean()) if (delays < _NEVER).any() else 0,
        }


def hear(outcomes: dict[Path, Outcome], topic: Topic, event: Event) -> None:
    outcome = outcomes[Path(event.frame.source)]
    shown = [facing.product for facing in event.frame.facings if topic == Topic.TRACKED or not facing.faint]
    outcome.answers[STAGES[topic]] = to_boxes(one.box for one in shown), [one.product_id for one in shown]
    if topic == Topic.TRACKED:
        outcome.event = event


def run(series: Series) -> dict[Path, Outcome]:
    outcomes: dict[Path, Outcome] = defaultdict(Outcome)
    with TemporaryDirectory() as scratch:
        system = System(Settings(data_dir=Path(scratch)), scratch=True)
        replay = Replay(system, lambda *heard: hear(outcomes, *heard), raise_error, series.label_delay_ms)
        replay.run(find_recorded(system, series.frames, raise_error), series.shots, series.labelled)
    return outcomes


def score(series: Series, outcomes: Mapping[Path, Outcome]) -> dict[str, Tally]:
    """From each camera's first labelling on. A facing that is missed or unknown is wrong."""
    tallies = {rung: Tally() for rung in RUNGS}
    for camera in sorted({path.parent for path in series.truth}):
        _score_camera(series, [path for path in sorted(series.truth) if path.parent == camera], outcomes, tallies)
    return tallies


def _score_camera(
    series: Series, paths: Sequence[Path], outcomes: Mapping[Path, Outcome], tallies: Mapping[str, Tally]
) -> None:
    frames = {path: outcomes[path].event.frame for path in paths}
    typed = {photo.path.name: (photo.boxes, photo.product_ids) for photo in series.labelled}
    labelled = [path for path in paths if path.name in typed]
    before: Path | None = None
    said_before: dict[str, list[str | None]] = {}
    waiting: dict[str, dict[int, int]] = defaultdict(dict)
    basis_before = None
    for path in paths:
        frame, (boxes, names) = frames[path], series.truth[path]
        due_ms = to_ms(frame.captured_at) - series.label_delay_ms
        basis = next((one for one in labelled[::-1] if to_ms(frames[one].captured_at) < due_ms), None)
        answers = dict(outcomes[path].answers)
        answers[COPY] = _moved(typed[basis.name], frames[basis], frame) if basis else (as_boxes([]), [])
        said = {rung: _names_at(boxes, answers[rung]) for rung in RUNGS}
        if basis and before:
            changed = ~_agree(_names_at(boxes, _moved(series.truth[basis], frames[basis], frame)), names)
            last_boxes, last_names = _moved(series.truth[before], frames[before], frame)
            earlier = match(boxes.tolist(), last_boxes)
            same = {now: was for now, was in enumerate(earlier) if was is not None and last_names[was] == names[now]}
            swapped = [now for now, was in enumerate(earlier) if was is not None and now not in same]
            for rung, tally in tallies.items():
                right = _agree(said[rung], names)
                tally.counts.update(facings=len(names), right=right.sum(), changed=changed.sum())
                tally.counts["changed right"] += right[changed].sum()
                if basis == basis_before:
                    pairs = [(said[rung][now], said_before[rung][was]) for now, was in same.items()]
                    pairs = [pair for pair in pairs if None not in pair]
                    tally.counts.update(unchanged=len(pairs), flickers=sum(new != old for new, old in pairs))
                waiting[rung] = _follow(waiting[rung], same, swapped, right.tolist(), tally)
        before, said_before, basis_before = path, said, basis
    for rung, tally in tallies.items():
        tally.frames_to_follow += [_NEVER for shown in waiting[rung].values() if shown >= 2]


def _follow(
    waiting: Mapping[int, int], same: Mapping[int, int], swapped: Sequence[int], right: Sequence[bool], tally: Tally
) -> dict[int, int]:
    """`waiting` counts the frames that have shown each swapped facing under a wrong name."""
    tally.frames_to_follow += [_NEVER for was, shown in waiting.items() if was not in same.values() and shown >= 2]
    counted = {now: waiting[was] + 1 for now, was in same.items() if was in waiting} | dict.fromkeys(swapped, 1)
    tally.frames_to_follow += [shown for now, shown in counted.items() if right[now]]
    return {now: shown for now, shown in counted.items() if not right[now]}


def _agree(said: Sequence[str | None], names: Sequence[str]) -> Array:
    return np.array([one == other for one, other in zip(said, names, strict=True)], bool)


def _names_at(true_boxes: Boxes, answer: Named) -> list[str | None]:
    """None for a facing that the answer has no box on."""
    return [None if found is None else answer[1][found] for found in match(true_boxes.tolist(), answer[0])]


def _moved(named: Named, source: Frame, target: Frame) -> Named:
    """Corrected for camera shift, so that copying labels is a fair rival."""
    there, here = (np.reshape(one.placement.to_view or np.eye(3), (3, 3)) for one in (source, target))
    return warped(named[0], np.linalg.inv(here) @ there), named[1]
