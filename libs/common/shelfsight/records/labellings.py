"""Confirmed labels. A photo's labels are one record, and each change to them is a new revision of it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from shelfsight.core.errors import ConflictError, InputError, NotFoundError
from shelfsight.core.geometry import best_ious, clipped, pair_boxes, sizes
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs
from shelfsight.core.products import clean_product_id
from shelfsight.core.times import Clock, to_timestamp
from shelfsight.core.updates import copied, read, read_all
from shelfsight.records.catalog import Catalog
from shelfsight.records.frames import MOST_AHEAD_MS, FrameRef
from shelfsight.records.revisions import revise
from shelfsight.runtime.inbox import Inbox
from shelfsight.v1.events_pb2 import Event, LabellingUpdate
from shelfsight.v1.records_pb2 import ORIGIN_TYPED, Label, Labelling
from shelfsight.vision.photos import decode_photo

MOST_LABELS = 5000
_SAME_BOX_IOU = 0.7


@dataclass(frozen=True)
class Subject:
    """A photo to be labelled, and the frame that it is or is a copy of."""

    company: str
    photo: bytes
    file_name: str
    frame: FrameRef | None = None

    @property
    def photo_key(self) -> str:
        return f"labelled-photos/{self.company}/{digest(self.photo)}"

    @property
    def labelling_id(self) -> str:
        return (digest(self.frame.key) if self.frame else digest(self.photo_key, self.file_name))[:12]


class Labellings:
    def __init__(self, blobs: Blobs, catalog: Catalog, inbox: Inbox, clock: Clock) -> None:
        self._blobs = blobs
        self._catalog = catalog
        self._inbox = inbox
        self._clock = clock

    def find(self, company: str, labelling_id: str) -> Labelling:
        """With a revision of 0 if there is none."""
        return read(self._blobs, _key(company, labelling_id), Labelling) if labelling_id.isalnum() else Labelling()

    def all(self, company: str) -> Iterator[Labelling]:
        return read_all(self._blobs, f"labellings/{company}", Labelling)

    def submit(
        self, subject: Subject, labels: Sequence[Label], author: str, *, complete: bool, replacing: int | None
    ) -> Labelling:
        """Sets all the photo's labels. It refuses to change any but the revision `replacing`, unless that is None."""
        if subject.frame and subject.frame.captured_ms > self._clock() + MOST_AHEAD_MS:
            raise InputError(subject.file_name, "its capture time is in the future")
        wanted = _checked(labels, subject)
        spelled = self._catalog.spellings(subject.company, (label.product_id for label in wanted))
        for label in wanted:
            label.product_id, label.author = spelled[label.product_id], author
        self._blobs.put(subject.photo_key, subject.photo)

        def change(labelling: Labelling) -> None:
            before = copied(labelling)
            labelling.id, labelling.company = subject.labelling_id, subject.company
            labelling.photo_key, labelling.fully_labelled = subject.photo_key, complete
            labelling.file_name = labelling.file_name or subject.file_name.encode(errors="replace").decode()
            if subject.frame:
                labelling.camera, labelling.frame_id = str(subject.frame.camera), subject.frame.id
                labelling.captured_at.CopyFrom(to_timestamp(subject.frame.captured_ms))
            _set_labels(labelling, wanted)
            if before.labels and labelling.labels != before.labels and replacing not in (None, before.revision):
                raise ConflictError(subject.file_name, f"it already has other labels, at revision {before.revision}")

        return self._revise(subject.company, subject.labelling_id, change)

    def add(self, subject: Subject, labels: Sequence[Label], author: str) -> Labelling:
        """Beside the photo's other labels. One in the place of an old one replaces that."""
        while True:
            old = self.find(subject.company, subject.labelling_id)
            overlaps = best_ious(*(to_boxes(one.box for one in own) for own in (old.labels, labels)))
            kept = [label for label, overlap in zip(old.labels, overlaps, strict=True) if overlap < _SAME_BOX_IOU]
            with suppress(ConflictError):
                return self.submit(
                    subject, [*kept, *labels], author, complete=old.fully_labelled, replacing=old.revision
                )

    def correct(self, company: str, label_id: str, product_id: str, author: str) -> Labelling:
        labelling_id = self._owner_of(company, label_id)
        if label_id == labelling_id:
            raise InputError(label_id, f"is a whole photo; name one of its labels, such as {label_id}.1")
        spelled = self._catalog.spellings(company, [product_id])[product_id]

        def change(labelling: Labelling) -> None:
            for label in labelling.labels:
                if label.id == label_id and label.product_id != spelled:
                    label.product_id, label.author, label.origin = spelled, author, ORIGIN_TYPED
                    label.revision += 1
                label.checked |= label.id == label_id

        return self._revise(company, labelling_id, change)

    def keep(self, company: str, label_id: str, author: str) -> Labelling:
        """A person has looked at a label again, and stands by it."""

        def change(labelling: Labelling) -> None:
            for label in labelling.labels:
                if label.id == label_id and not label.checked:
                    label.checked, label.author, label.revision = True, author, label.revision + 1

        return self._revise(company, self._owner_of(company, label_id), change)

    def remove(self, company: str, label_id: str) -> Labelling:
        """A labelling's own id removes all its labels."""

        def change(labelling: Labelling) -> None:
            _set_labels(labelling, [label for label in labelling.labels if label_id not in (label.id, labelling.id)])
            labelling.fully_labelled = False

        return self._revise(company, self._owner_of(company, label_id), change)

    def reconsider(self, company: str, product_ids: Collection[str]) -> None:
        """For products that have come to count as something else. A new revision outranks updates under way."""

        def touch(labelling: Labelling) -> None:
            labelling.revision += 1

        for labelling in self.all(company):
            if any(label.product_id in product_ids for label in labelling.labels):
                self._revise(company, labelling.id, touch)

    def announce(self, labelling: Labelling) -> None:
        self._inbox.announce(announcement_of(labelling))

    def update_for(self, company: str, labelling_id: str) -> LabellingUpdate:
        labelling = self.find(company, labelling_id)
        if not labelling.revision:
            raise NotFoundError(labelling_id, "no such labelling")
        labels = [copied(label) for label in labelling.labels]
        counts_as = {one: self._catalog.counts_as(company, one) for one in {label.product_id for label in labels}}
        for label in labels:
            label.product_id = counts_as[label.product_id]
        del labelling.labels[:]
        labelling.labels.extend(label for label in labels if label.product_id)
        return LabellingUpdate(labelling=labelling)

    def _owner_of(self, company: str, label_id: str) -> str:
        labelling = self.find(company, label_id.partition(".")[0])
        if not labelling.revision or label_id not in (labelling.id, *(label.id for label in labelling.labels)):
            raise NotFoundError(label_id, f"{company} has no such label")
        return labelling.id

    def _revise(self, company: str, labelling_id: str, change: Callable[[Labelling], None]) -> Labelling:
        labelling = revise(self._blobs, self._clock, _key(company, labelling_id), Labelling, change)
        # Even when nothing changed, as an earlier try may have been cut off between these two steps.
        self.announce(labelling)
        return labelling


def announcement_of(labelling: Labelling) -> Event:
    update = LabellingUpdate(labelling=Labelling(id=labelling.id))
    return Event(company=labelling.company, camera=labelling.camera, labelling=update)


def _checked(labels: Sequence[Label], subject: Subject) -> list[Label]:
    if len(labels) > MOST_LABELS:
        raise InputError(subject.file_name, f"more than the limit of {MOST_LABELS:,} labels on one photo")
    height, width = decode_photo(subject.photo, subject.file_name).shape[:2]
    boxes = clipped(to_boxes(label.box for label in labels), width, height)
    for position in np.flatnonzero(sizes(boxes).min(1, initial=1) < 1):
        raise InputError(subject.file_name, f"label {position + 1} has no area inside the {width} x {height} photo")
    try:
        return [
            Label(box=box, product_id=clean_product_id(label.product_id), origin=label.origin or ORIGIN_TYPED)
            for label, box in zip(labels, to_box_messages(boxes), strict=True)
        ]
    except ValueError as error:
        raise InputError(subject.file_name, str(error)) from error


def _set_labels(labelling: Labelling, wanted: Sequence[Label]) -> None:
    """A label in the place of an old one keeps that one's id."""
    old, new = [copied(label) for label in labelling.labels], [copied(label) for label in wanted]
    earlier = pair_boxes(to_boxes(one.box for one in new), to_boxes(one.box for one in old), _SAME_BOX_IOU)
    for position, label in enumerate(new):
        if position not in earlier:
            labelling.issued_ids += 1
            label.id, label.revision = f"{labelling.id}.{labelling.issued_ids}", 1
        elif ((was := old[earlier[position]]).box, was.product_id) == (label.box, label.product_id):
            label.CopyFrom(was)
        else:
            label.id, label.revision = was.id, was.revision + 1
    del labelling.labels[:]
    labelling.labels.extend(sorted(new, key=lambda label: int(label.id.partition(".")[2])))


def _key(company: str, labelling_id: str) -> str:
    return f"labellings/{company}/{labelling_id}"
