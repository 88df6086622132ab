"""Brings folders of pack shots and labelled photos into the records."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from shelfsight.core.errors import InputError, OnError
from shelfsight.core.messages import to_box_messages
from shelfsight.core.names import digest
from shelfsight.records.frames import FrameRef
from shelfsight.records.library import Library
from shelfsight.v1.records_pb2 import CatalogProduct, Label
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.labels.dataset import LabelledPhoto
from shelfsight.vision.photos import check_whole, read_photo_file


def import_pack_shots(
    library: Library, company: str, shots: Sequence[PackShot], on_error: OnError
) -> list[CatalogProduct]:
    paths: dict[str, list[Path]] = defaultdict(list)
    for shot in shots:
        paths[shot.product_id].append(shot.path)
    products = []
    for product_id, own in paths.items():
        photos = []
        for path in own:
            try:
                photo = read_photo_file(path)
                check_whole(photo, str(path))
                photos.append(photo)
            except InputError as error:
                on_error(error)
        if photos:
            products.append(library.catalog.add_pack_shots(company, product_id, photos))
    return products


def labels_of(photo: LabelledPhoto) -> list[Label]:
    return [
        Label(box=box, product_id=name)
        for box, name in zip(to_box_messages(photo.boxes), photo.product_ids, strict=True)
    ]


def frame_of(path: Path, photo: bytes, namesakes: Sequence[FrameRef]) -> FrameRef | None:
    """The frame that a labelled photo is a copy of, among those with its file name."""
    if len(namesakes) <= 1:
        return namesakes[0] if namesakes else None
    identical = [frame for frame in namesakes if frame.photo_digest == digest(photo)]
    if len(identical) != 1:
        cameras = ", ".join(sorted({str(frame.camera) for frame in namesakes})[:3])
        likeness = f"the same as {len(identical)}" if identical else "not the same as any"
        raise InputError(path, f"{len(namesakes)} frames have this name ({cameras}), and its content is {likeness}")
    return identical[0]
