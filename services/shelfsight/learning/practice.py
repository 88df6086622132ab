"""The simulated stores that the shipped ranker is fitted on. They differ in all that real ones do."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from shelfsight.core.times import HOUR_MS
from shelfsight.learning.ranker_fit import Lesson
from shelfsight.learning.series import Series
from shelfsight.simulator.recording import LABEL_DELAY_HOURS, record_store
from shelfsight.simulator.store import SimulatedStore, StorePlan
from shelfsight.tracking.features import FEATURES
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

_FIRST_SEED = 600_000


class _Kind(NamedTuple):
    """Of the range, `known_share` is in the catalogue. Of that, `shot_share` has a pack shot."""

    days: float
    harshness: float
    families: int
    known_share: float = 1
    shot_share: float = 1
    is_labelled: bool = True


_KINDS = (
    _Kind(6, 1.2, 48),
    _Kind(3.5, 0.9, 24, known_share=0.6, shot_share=0),
    _Kind(6, 1.3, 48),
    _Kind(0.5, 1.0, 36, known_share=0.85, is_labelled=False),
    _Kind(5, 1.1, 36),
    _Kind(3.5, 0.5, 12, known_share=0.8, shot_share=0.5),
    _Kind(0.5, 0.2, 6, is_labelled=False),
    _Kind(0.5, 0.5, 18, known_share=0.85, is_labelled=False),
    _Kind(0.5, 1.2, 48, is_labelled=False),
    _Kind(1.5, 0.3, 6, shot_share=0),
)


def simulated_series(plan: StorePlan, folder: Path) -> Series:
    recording = record_store(SimulatedStore(plan), folder, "store")
    truth = {path: (shelf.boxes, shelf.product_ids) for path, shelf in recording.truth.items()}
    shots, labelled = find_pack_shots(recording.catalog), read_labels(recording.labels)
    return Series(recording.frames, shots, labelled, LABEL_DELAY_HOURS * HOUR_MS, truth)


def practice_series(number: int, folder: Path) -> Series:
    """Products that are not known have no pack shot and no label, so that the ranker meets strangers."""
    kind = _KINDS[number % len(_KINDS)]
    plan = StorePlan(_FIRST_SEED + number, kind.days, families=kind.families, harshness=kind.harshness)
    # A shelf with few products is seen from nearer.
    series = simulated_series(replace(plan, width_cm=min(plan.width_cm, 100 + 8 * kind.families)), folder)
    rng = Random(number)
    known = [shot for shot in series.shots if rng.random() < kind.known_share]
    strangers = {shot.product_id for shot in series.shots} - {shot.product_id for shot in known}
    labelled = []
    for photo in series.labelled if kind.is_labelled else ():
        kept = [position for position, name in enumerate(photo.product_ids) if name not in strangers]
        labelled.append(replace(photo, boxes=photo.boxes[kept], product_ids=[photo.product_ids[one] for one in kept]))
    return replace(series, shots=[shot for shot in known if rng.random() < kind.shot_share], labelled=labelled)


def as_if_real(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Rendered packs match their examples more closely than real ones, and are seen square-on at one scale.

    A ranker that relied on that would call real products unknown, so half the lessons are made vaguer.
    """
    rng, vaguer = np.random.default_rng(0), []
    for lesson in lessons[::2]:
        features = lesson.features.copy()
        named = dict(zip(FEATURES, np.moveaxis(features, 2, 0), strict=True))
        each_track, vagueness = (len(features), 1), rng.uniform(0.3, 1)
        shortfall = rng.normal(0, 0.08 * vagueness, each_track)
        named["track_standing"] -= shortfall
        named["behind_best"] += np.abs(shortfall)
        named["frame_level"] -= 0.25 * vagueness
        for name in ("score", "track_score"):
            named[name] -= 0.25 * vagueness + shortfall
        spread = 1 + 12 * vagueness * rng.random(each_track)
        for name in ("twin", "neighbour", "rival_neighbour", "like_best"):
            named[name][...] = np.where(named[name] == 0, 0, named[name].clip(0) ** spread)
        named["size_misfit"] += np.abs(rng.normal(0, 0.15 * vagueness, each_track)) * (named["overlap"] < 0.5)
        vaguer.append(replace(lesson, features=features))
    return vaguer + list(lessons[1::2])
