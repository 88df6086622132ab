"""Fits the ranker. A frame's features are taken before its own labels arrive, as they are in service."""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xgboost

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.messages import facing_boxes
from shelfsight.core.naming import NAMING_CONFIDENCE
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.core.times import to_ms
from shelfsight.learning.judging import is_same, pairs
from shelfsight.learning.rehearsal import rehearse
from shelfsight.learning.series import Tape
from shelfsight.tracking.features import FEATURES, Candidates
from shelfsight.tracking.ranker import Ranker

LEAST_FRAMES, LEAST_LABELS = 3, 150
_LATER_SHARE = 1 / 3
_COMMON = {"objective": "binary:logistic", "max_bin": 64, "monotone_constraints": tuple(FEATURES.values())}
_AFRESH = {"max_depth": 5, "eta": 0.08, "subsample": 0.5, "colsample_bynode": 0.5, "min_child_weight": 50}, 250
_REFIT = {"max_depth": 3, "eta": 0.05, "min_child_weight": 2}, 60
"""A few small trees on top of the old ranker's, as a store has far fewer labels than a simulation."""


@dataclass(frozen=True)
class Lesson:
    """One frame: the candidates of each facing whose truth is known, and which of them is right."""

    captured_ms: int
    features: Array
    right: Array


@dataclass(frozen=True)
class Marks:
    """`log_loss` is of the chance given to the truth, which may be "none of these"."""

    accuracy: float
    log_loss: float


@dataclass(frozen=True)
class Refit:
    ranker: Ranker
    tested_on: int
    old: Marks
    new: Marks

    @property
    def wins(self) -> bool:
        return self.new.log_loss < self.old.log_loss and self.new.accuracy >= self.old.accuracy


def lessons_in(tape: Tape, settings: RealgramSettings) -> list[Lesson]:
    """In order of capture."""
    heard: list[Candidates] = []

    def listen(candidates: Candidates) -> Array:
        heard.append(candidates)
        return np.zeros(candidates.features.shape[:2])

    lessons = []
    for outcome in rehearse(tape, settings, lambda path: listen if path in tape.truth else None):
        (boxes, names), frame = tape.truth[outcome.path], outcome.event.frame
        if heard and (candidates := heard.pop()) and (found := pairs(boxes, facing_boxes(frame))):
            right = [[is_same(name, names[true]) for name in candidates.names[at]] for true, at in found]
            features = candidates.features[[at for _, at in found]]
            lessons.append(Lesson(to_ms(frame.captured_at), features, np.array(right)))
    return sorted(lessons, key=lambda lesson: lesson.captured_ms)


def fit(lessons: Sequence[Lesson], start_from: Ranker | None = None) -> Ranker:
    features = np.concatenate([lesson.features.reshape(-1, len(FEATURES)) for lesson in lessons])
    right = np.concatenate([lesson.right.ravel() for lesson in lessons])
    options, rounds = _REFIT if start_from else _AFRESH
    table = xgboost.DMatrix(features, right, feature_names=list(FEATURES))
    booster = xgboost.train(_COMMON | options, table, rounds, xgb_model=start_from and start_from.booster)
    return Ranker(gzip.compress(booster.save_raw("ubj"), mtime=0), "the new ranker")


def refit(lessons: Sequence[Lesson], old: Ranker) -> Refit:
    """Learns from the earlier frames, and is tested on the later ones."""
    count = sum(len(lesson.right) for lesson in lessons)
    if len(lessons) < LEAST_FRAMES or count < LEAST_LABELS:
        raise InputError(
            "too few labels",
            f"{count} could be used, on {len(lessons)} frames; refitting needs {LEAST_LABELS} on {LEAST_FRAMES} frames",
        )
    cut_ms = lessons[-max(1, round(len(lessons) * _LATER_SHARE))].captured_ms
    earlier, later = ([one for one in lessons if (one.captured_ms >= cut_ms) == late] for late in (False, True))
    if not earlier:
        raise InputError("the labelled frames", "most are of one moment, so none is later than the rest to test on")
    new = fit(earlier, old)
    return Refit(new, sum(len(lesson.right) for lesson in later), mark(old, later), mark(new, later))


def mark(ranker: Ranker, lessons: Sequence[Lesson]) -> Marks:
    hits, given = [], []
    for lesson in lessons:
        chances = ranker.chances(lesson.features)
        to_truth = (chances * lesson.right).sum(1)
        hits.append(to_truth > NAMING_CONFIDENCE)
        given.append(np.where(lesson.right.any(1), to_truth, 1 - chances.sum(1)))
    return Marks(float(np.concatenate(hits).mean()), float(-np.log(np.concatenate(given).clip(1e-4)).mean()))
