"""Keeps a project's annotations as labels, and follows their changes."""

import json
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from shelfsight.core.errors import ConflictError, raise_error
from shelfsight.core.geometry import sizes
from shelfsight.core.messages import to_box_messages
from shelfsight.core.names import digest
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.v1.recognition_pb2 import Box
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED, Label, Origin
from shelfsight.vision.labels.annotation import reporting_faults
from shelfsight.vision.labels.label_studio import read_label_studio
from shelfsight.vision.labels.placement import upright_boxes
from shelfsight.vision.photos import decode_photo
from shelfsight.web.backend import Backend
from shelfsight.web.shapes import Json


class Annotations:
    """What each annotation became is noted, so that it can replace or withdraw its own labels and nobody else's."""

    def __init__(self, backend: Backend, company: str, token_name: str) -> None:
        self._backend = backend
        self._labellings = backend.library.labellings
        self._company = company
        self._studio = token_name or "Label Studio"

    def keep(self, annotation: Json, address: str, photo: bytes) -> None:
        file_name = PurePosixPath(unquote(address.split("?d=")[-1].partition("?")[0])).name
        height, width = decode_photo(photo, file_name).shape[:2]
        regions = [(_origin(region), region) for region in annotation["result"]]
        found = [
            (origin, box, name)
            for origin in (ORIGIN_TYPED, ORIGIN_ACCEPTED_PRE_LABEL)
            for box, name in _read([region for own, region in regions if own == origin], file_name, (width, height))
        ]
        labels = [Label(box=box, product_id=name, origin=origin) for origin, box, name in found if name]
        subject = Subject(self._company, photo, file_name, self._frame_of(file_name, photo))
        author = f"{self._studio} user {annotation.get('updated_by') or annotation.get('completed_by')}"
        _, revision = self._noted(annotation["id"])
        labelling = self._labellings.submit(subject, labels, author, complete=False, replacing=revision)
        self._backend.blobs.put(self._key(annotation["id"]), json.dumps([labelling.id, labelling.revision]).encode())
        self._backend.examples.note(labelling)

    def withdraw(self, annotation_id: int) -> None:
        labelling_id, revision = self._noted(annotation_id)
        if revision:
            if self._labellings.find(self._company, labelling_id).revision != revision:
                raise ConflictError(f"annotation {annotation_id}", "its labels have since been changed here, and stay")
            self._backend.examples.note(self._labellings.remove(self._company, labelling_id))
            self._backend.blobs.delete(self._key(annotation_id))

    def _frame_of(self, file_name: str, photo: bytes) -> FrameRef | None:
        namesakes = self._backend.library.frames.named(self._company, file_name)
        identical = [frame for frame in namesakes if frame.photo_digest == digest(photo)]
        return identical[0] if len(identical) == 1 else None

    def _noted(self, annotation_id: int) -> tuple[str, int]:
        stored = self._backend.blobs.get(self._key(annotation_id))
        labelling_id, revision = json.loads(stored.value) if stored else ("", 0)
        return labelling_id, revision

    def _key(self, annotation_id: int) -> str:
        return f"label-studio/{self._company}/{annotation_id:d}"


def _origin(region: Json) -> Origin.ValueType:
    return ORIGIN_ACCEPTED_PRE_LABEL if region.get("origin") == "prediction" else ORIGIN_TYPED


def _read(regions: list[Json], file_name: str, size: tuple[int, int]) -> list[tuple[Box, str]]:
    """As an export would be read. A stray click leaves a box with no area."""
    source, task = Path(file_name), {"data": {"image": "photo.jpg"}, "annotations": [{"result": regions}]}
    found = []
    for annotation in read_label_studio(source, [task], raise_error):
        with reporting_faults(source, "", raise_error):
            boxes = upright_boxes(annotation, size, 1)
            drawn = zip(to_box_messages(boxes), annotation.labels, sizes(boxes).min(1), strict=True)
            found += [(box, name) for box, (name, _), side in drawn if side >= 2]
    return found
