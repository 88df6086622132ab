"""The simulated stores that the shipped ranker is fitted on. They differ in all that real ones do."""

from dataclasses import replace
from pathlib import Path
from random import Random

from shelfsight.core.times import HOUR_MS
from shelfsight.learning.series import Series
from shelfsight.simulator.recording import LABEL_DELAY_HOURS, record_store
from shelfsight.simulator.store import SimulatedStore, StorePlan
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

_FIRST_SEED = 600_000
_KINDS = (
    # Harshness, families of products, share of the range that is known, share of those with a pack shot, labelled
    (1.2, 48, 1.0, 1.0, True),
    (0.9, 24, 0.6, 0.0, True),
    (1.3, 48, 1.0, 1.0, True),
    (1.0, 36, 0.8, 1.0, False),
    (1.1, 36, 1.0, 1.0, True),
    (0.5, 12, 0.8, 0.5, True),
    (1.2, 60, 1.0, 1.0, True),
    (0.4, 18, 0.8, 1.0, False),
)


def simulated_series(plan: StorePlan, folder: Path) -> Series:
    recording = record_store(SimulatedStore(plan), folder, "store")
    truth = {path: (shelf.boxes, shelf.product_ids) for path, shelf in recording.truth.items()}
    shots, labelled = find_pack_shots(recording.catalog), read_labels(recording.labels)
    return Series(recording.frames, shots, labelled, LABEL_DELAY_HOURS * HOUR_MS, truth)


def practice_series(number: int, folder: Path) -> Series:
    """Products that are not known have no pack shot and no label, so that the ranker meets strangers."""
    harshness, families, known_share, shot_share, is_labelled = _KINDS[number % len(_KINDS)]
    days = 1 if not is_labelled else 6 if known_share == 1 else 3.5
    series = simulated_series(StorePlan(_FIRST_SEED + number, days, families=families, harshness=harshness), folder)
    rng = Random(number)
    known = [shot for shot in series.shots if rng.random() < known_share]
    strangers = {shot.product_id for shot in series.shots} - {shot.product_id for shot in known}
    labelled = []
    for photo in series.labelled if is_labelled else ():
        kept = [position for position, name in enumerate(photo.product_ids) if name not in strangers]
        labelled.append(replace(photo, boxes=photo.boxes[kept], product_ids=[photo.product_ids[one] for one in kept]))
    return replace(series, shots=[shot for shot in known if rng.random() < shot_share], labelled=labelled)
