"""Lays out, as the folders that `replay` reads, labelled frames that are not so already."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import Address, digest
from shelfsight.core.times import DAY_MS, HOUR_MS, to_datetime, to_ms
from shelfsight.core.updates import read_bytes
from shelfsight.learning.series import Series
from shelfsight.records.frames import FrameRef
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.labels.dataset import LabelledPhoto

_SOME_DAY_MS = 20_000 * DAY_MS


def photos_as_series(shots: Sequence[PackShot], photos: Sequence[LabelledPhoto], folder: Path) -> Series:
    """Each is the only frame of a camera, so it is named from the catalogue and the photos before it."""
    labelled = []
    for number, photo in enumerate(sorted(photos, key=lambda photo: photo.path)):
        frame = FrameRef(_SOME_DAY_MS + number * HOUR_MS, Address("default", "photos", str(number)), "")
        labelled.append(replace(photo, path=_written(_path_of(frame, folder), photo.path.read_bytes())))
    return Series(folder / "frames", shots, labelled)


def stored_series(system: System, company: str, store: str, days: float, folder: Path) -> Series:
    """The labelled cameras' frames, over the days up to the newest labelled one. Other labels serve as examples."""
    library = system.library
    labellings = [library.labellings.update_for(company, one.id).labelling for one in library.labellings.all(company)]
    labellings = [one for one in labellings if one.labels]
    on_cameras = [one for one in labellings if one.camera and store in ("", Address.parse(one.camera).store)]
    if not on_cameras:
        raise InputError(f"{company}/{store}".rstrip("/"), "no camera's frame has been labelled here yet")
    since_ms = max(to_ms(one.captured_at) for one in on_cameras) - days * DAY_MS
    recent = {
        one.id: FrameRef.parse(Address.parse(one.camera), one.frame_id)
        for one in on_cameras
        if to_ms(one.captured_at) >= since_ms
    }
    last_ms = {frame.camera: frame.captured_ms for frame in sorted(recent.values())}
    for frame in library.frames.all():
        if since_ms <= frame.captured_ms < last_ms.get(frame.camera, 0):
            _written(_path_of(frame, folder), library.frames.photo(frame))
    labelled = []
    for one in labellings:
        path = _path_of(recent[one.id], folder) if one.id in recent else folder / "examples" / f"{one.id}.jpg"
        boxes, names = to_boxes(label.box for label in one.labels), [label.product_id for label in one.labels]
        labelled.append(LabelledPhoto(_written(path, read_bytes(system.blobs, one.photo_key)), boxes, names))
    shots = [
        PackShot(counts_as, _written(folder / "catalog" / f"{digest(key)}.jpg", read_bytes(system.blobs, key)))
        for product in library.catalog.all(company)
        if product.pack_shot_keys and (counts_as := library.catalog.counts_as(company, product.product_id))
        for key in product.pack_shot_keys
    ]
    stores = [library.stores.get(store_id) for store_id in sorted({camera.store_id for camera in last_ms})]
    return Series(folder / "frames", shots, labelled, stores=[one for one in stores if one.revision])


def _path_of(frame: FrameRef, folder: Path) -> Path:
    name = f"{to_datetime(frame.captured_ms):%Y%m%dT%H%M%SZ}_x{digest(frame.key)}.jpg"
    return folder / "frames" / str(frame.camera) / name


def _written(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
