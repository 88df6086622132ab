"""Writes a simulated store as the folders that `shelfsight replay` reads."""

import shutil
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from PIL import Image

from shelfsight.simulator.store import SimulatedStore
from shelfsight.simulator.truth import RenderedShelf, SlotTruth
from shelfsight.simulator.views import save_pack_shots
from shelfsight.vision.labels.coco import CocoPhoto, write_coco

LABEL_DELAY_HOURS = 3
WRONG_LABEL_SHARE = 0.02
_LABELLING_EVERY = timedelta(days=3)


@dataclass(frozen=True)
class Recording:
    """`truth` and `slots` are by frame, without pixels, and leave out the frames taken in the dark."""

    frames: Path
    catalog: Path
    labels: Path
    truth: dict[Path, RenderedShelf]
    slots: dict[Path, tuple[SlotTruth, ...]]


def record_store(store: SimulatedStore, folder: Path, name: str) -> Recording:
    """The labeller picks frames with nobody in the way, and now and then names a look-alike by mistake."""
    recording = Recording(folder / "frames", folder / "catalog", folder / "labels", {}, {})
    save_pack_shots(store.products, recording.catalog)
    recording.labels.mkdir(parents=True, exist_ok=True)
    rng, names = Random(store.plan.seed), [product.product_id for product in store.products]
    last_labelled: dict[str, datetime] = {}
    labelled: list[CocoPhoto] = []
    for snapshot in store.snapshots():
        shelf, camera = snapshot.shelf, snapshot.camera
        path = recording.frames / name / camera / f"{camera}_{snapshot.at:%Y%m%dT%H%M%SZ}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(shelf.pixels).save(path, quality=92)
        if not snapshot.lit:
            continue
        recording.truth[path] = replace(shelf, pixels=shelf.pixels[:0].copy(), regions=shelf.regions[:0].copy())
        recording.slots[path] = snapshot.slots
        is_due = camera not in last_labelled or snapshot.at - last_labelled[camera] >= _LABELLING_EVERY
        if is_due and not len(shelf.obstructions):
            last_labelled[camera] = snapshot.at
            shutil.copy(path, recording.labels)
            typed = [_as_typed(product_id, names, rng) for product_id in shelf.product_ids]
            labelled.append(
                ({"file_name": path.name}, [(box, one, {}) for box, one in zip(shelf.boxes, typed, strict=True)])
            )
    write_coco(recording.labels / "labels.json", labelled)
    return recording


def _as_typed(product_id: str, names: list[str], rng: Random) -> str:
    brand = product_id.split()[0]
    look_alikes = [name for name in names if name.split()[0] == brand and name != product_id]
    return rng.choice(look_alikes) if look_alikes and rng.random() < WRONG_LABEL_SHARE else product_id
