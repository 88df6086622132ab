"""Steady cameras' frames on disk, so that no rendering is timed."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from steady import SteadyShelf

from shelfsight.core.arrays import Boxes
from shelfsight.core.geometry import pair_boxes
from shelfsight.core.messages import facing_boxes, to_box_messages
from shelfsight.core.times import MINUTE_MS, system_clock, to_datetime
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.records_pb2 import Label
from shelfsight.vision.labels.coco import CocoPhoto, write_coco

_EVERY_MS = 30 * MINUTE_MS


@dataclass(frozen=True)
class Take:
    """A frame, and the truth of it."""

    camera: str
    at_ms: int
    path: Path
    boxes: Boxes
    product_ids: list[str]

    def labels(self) -> list[Label]:
        pairs = zip(to_box_messages(self.boxes), self.product_ids, strict=True)
        return [Label(box=box, product_id=product_id) for box, product_id in pairs]

    def named_rightly(self, frame: Frame) -> int:
        pairs = pair_boxes(self.boxes, facing_boxes(frame), 0.5).items()
        return sum(frame.facings[found].product.product_id == self.product_ids[true] for true, found in pairs)


def film(shelf: SteadyShelf, folder: Path, cameras: int, frames: int) -> list[Take]:
    """`frames` from each camera, half-hourly up to now, in order of capture. `replay` can read the folder."""
    first_ms, takes = (system_clock() // _EVERY_MS - frames) * _EVERY_MS, []
    for number in range(cameras):
        name = f"cam{number:03}"
        (folder / "store" / name).mkdir(parents=True)
        for step, frame in enumerate(islice(shelf.frames(number), frames)):
            at_ms = first_ms + step * _EVERY_MS
            path = folder / "store" / name / f"{name}_{to_datetime(at_ms):%Y%m%dT%H%M%SZ}.jpg"
            path.write_bytes(frame.jpeg)
            takes.append(Take(f"default/store/{name}", at_ms, path, frame.boxes, frame.product_ids))
    return sorted(takes, key=lambda take: take.at_ms)


def write_dataset(takes: Iterable[Take], folder: Path) -> None:
    folder.mkdir()
    photos: list[CocoPhoto] = []
    for take in takes:
        shutil.copy(take.path, folder)
        labels = zip(take.boxes, take.product_ids, strict=True)
        photos.append(({"file_name": take.path.name}, [(box, name, {}) for box, name in labels]))
    write_coco(folder / "labels.json", photos)
