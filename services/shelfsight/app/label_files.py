"""Confirmed labels from a dataset on disk, and back to one."""

from collections.abc import Sequence
from dataclasses import replace as with_changes
from pathlib import Path, PurePath

from shelfsight.app.importing import frame_of, labels_of
from shelfsight.app.system import System
from shelfsight.core.errors import ConflictError, InputError, OnError
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import Address, digest
from shelfsight.core.times import to_text
from shelfsight.core.updates import read_bytes
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.records.library import Library
from shelfsight.v1.records_pb2 import Label, Labelling, Origin
from shelfsight.vision.labels.coco import write_coco
from shelfsight.vision.labels.dataset import LabelledPhoto
from shelfsight.vision.photos import read_header, read_photo_file


class LabelImport:
    def __init__(self, library: Library, company: str, camera: Address | None) -> None:
        self._library = library
        self._company = company
        self._camera = camera

    def run(
        self, photos: Sequence[LabelledPhoto], author: str, on_error: OnError, *, complete: bool, replace: bool
    ) -> list[Labelling]:
        stored = []
        for photo in photos:
            try:
                subject, replacing = self._subject(photo.path), None if replace else 0
                labellings = self._library.labellings
                stored.append(
                    labellings.submit(subject, labels_of(photo), author, complete=complete, replacing=replacing)
                )
            except ConflictError:
                on_error(
                    InputError(photo.path, "it already has other labels; add --replace to put these in their place")
                )
            except InputError as error:
                on_error(InputError(photo.path, error.cause))
        return stored

    def _subject(self, path: Path) -> Subject:
        subject = Subject(self._company, read_photo_file(path), path.name)
        # An export keeps each photo in a folder that is named for its labelling.
        exported = self._library.labellings.find(self._company, path.parent.name)
        if exported.photo_key == subject.photo_key and exported.frame_id:
            return with_changes(subject, frame=FrameRef.parse(Address.parse(exported.camera), exported.frame_id))
        namesakes = self._library.frames.named(self._company, path.name)
        frame = frame_of(path, subject.photo, [one for one in namesakes if self._camera in (None, one.camera)])
        if self._camera and not frame:
            modified_ms = path.stat().st_mtime_ns // 10**6
            captured_ms, _ = self._library.frames.capture_time(self._camera, path.name, subject.photo, modified_ms)
            frame = FrameRef(captured_ms, self._camera, digest(subject.photo))
        return with_changes(subject, frame=frame)


def export_labels(system: System, company: str, folder: Path) -> int:
    """Returns how many photos it wrote."""
    photos = []
    for labelling in (one for one in system.library.labellings.all(company) if one.labels):
        name = PurePath("images", labelling.id, PurePath(labelling.file_name).name)
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(read_bytes(system.blobs, labelling.photo_key))
        (width, height), _ = read_header(folder / name)
        fields = {"file_name": name.as_posix(), "width": width, "height": height, **_whence(labelling)}
        boxes = to_boxes(label.box for label in labelling.labels)
        labels = [(box, one.product_id, _provenance(one)) for box, one in zip(boxes, labelling.labels, strict=True)]
        photos.append((fields | {"fully_labelled": labelling.fully_labelled}, labels))
    write_coco(folder / "labels.json", photos)
    return len(photos)


def label_row(labelling: Labelling, label: Label) -> dict[str, object]:
    box = [label.box.left, label.box.top, label.box.right, label.box.bottom]
    return {**_provenance(label), "product_id": label.product_id, "box": box, "photo": labelling.file_name} | _whence(
        labelling
    )


def _whence(labelling: Labelling) -> dict[str, object]:
    return {
        "camera": labelling.camera or None,
        "captured_at": to_text(labelling.captured_at) if labelling.camera else None,
    }


def _provenance(label: Label) -> dict[str, object]:
    origin = Origin.Name(label.origin).removeprefix("ORIGIN_").lower()
    return {"label": label.id, "revision": label.revision, "author": label.author, "origin": origin}
