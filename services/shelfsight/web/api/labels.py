"""Labelling a frame, from its pre-labels."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from shelfsight.core.geometry import best_ious, ious, pair_up
from shelfsight.core.messages import facing_boxes, to_boxes
from shelfsight.records.labellings import MOST_LABELS, Subject
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.recognition_pb2 import Product
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED, Label, Labelling
from shelfsight.web.backend import FrameInPath, Services
from shelfsight.web.shapes import Author, Corners, Json, Text, box_message, corners

router = APIRouter()

_SAME_PACK_IOU = 0.4


class Named(BaseModel):
    """`accepted` says that the name is the pre-label's."""

    box: Corners
    product: Text
    accepted: bool = False


class Submission(BaseModel):
    """`revision` is the one that the labeller began from."""

    labels: Annotated[list[Named], Field(max_length=MOST_LABELS)]
    complete: bool
    author: Author
    revision: int


@router.get("/frames/{store}/{name}/{frame_id}/labels")
def frame_labels(backend: Services, frame: FrameInPath) -> Json:
    company, tracked, labelling = frame.camera.company, backend.tracked(frame), backend.labelling_of(frame)
    facings = _facings(labelling, tracked)
    return {
        "camera": str(frame.camera),
        "frame_id": frame.id,
        "captured_ms": frame.captured_ms,
        "time_zone": backend.time_zone(frame.camera.store_id),
        "width": tracked.width,
        "height": tracked.height,
        "revision": labelling.revision,
        "facings": facings,
        "names": backend.names(company, (one for own in facings for one in (own["product"], *own["candidates"]))),
    }


@router.put("/frames/{store}/{name}/{frame_id}/labels")
def save_labels(backend: Services, frame: FrameInPath, submission: Submission) -> Json:
    labels = [
        Label(
            box=box_message(named.box),
            product_id=named.product,
            origin=ORIGIN_ACCEPTED_PRE_LABEL if named.accepted else ORIGIN_TYPED,
        )
        for named in submission.labels
    ]
    subject = Subject(frame.camera.company, backend.library.frames.photo(frame), f"{frame.id}.jpg", frame)
    labelling = backend.library.labellings.submit(
        subject, labels, submission.author, complete=submission.complete, replacing=submission.revision
    )
    backend.examples.note(labelling)
    return {"revision": labelling.revision}


def _facings(labelling: Labelling, tracked: Frame) -> list[Json]:
    """The confirmed labels, and pre-labels in the places that a partial labelling left open."""
    products = [facing.product for facing in tracked.facings]
    confirmed, found = to_boxes(label.box for label in labelling.labels), facing_boxes(tracked)
    beneath = {label: products[product] for label, product in pair_up(ious(confirmed, found), _SAME_PACK_IOU)}
    facings = [_confirmed(label, beneath.get(position, Product())) for position, label in enumerate(labelling.labels)]
    if not labelling.fully_labelled:
        overlaps = zip(products, best_ious(found, confirmed), strict=True)
        facings += [_pre_label(product) for product, overlap in overlaps if overlap < _SAME_PACK_IOU]
    return facings


def _pre_label(product: Product) -> Json:
    return {
        "box": corners(product.box),
        "product": product.product_id or None,
        "suggested": product.product_id or None,
        "confidence": product.confidence,
        "candidates": [candidate.product_id for candidate in product.candidates],
    }


def _confirmed(label: Label, beneath: Product) -> Json:
    return _pre_label(beneath) | {
        "box": corners(label.box),
        "product": label.product_id,
        "suggested": label.product_id if label.origin == ORIGIN_ACCEPTED_PRE_LABEL else None,
        "label": f"{label.id}@{label.revision}",
        "author": label.author,
    }
