"""Labelling a frame, from its pre-labels."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from shelfsight.core.grants import Role, needs
from shelfsight.records.labellings import MOST_LABELS, Subject
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED, Label
from shelfsight.web.backend import Caller, FrameInPath, Services
from shelfsight.web.places import Place, places_in
from shelfsight.web.shapes import Corners, Json, Text, box_message

router = APIRouter()


class Named(BaseModel):
    """`accepted` says that the name is the pre-label's."""

    box: Corners
    product: Text
    accepted: bool = False


class Submission(BaseModel):
    """`revision` is the one that the labeller began from."""

    labels: Annotated[list[Named], Field(max_length=MOST_LABELS)]
    complete: bool
    author: Text = ""
    revision: int


@router.get("/frames/{store}/{name}/{frame_id}/labels")
@needs(Role.LABEL)
def frame_labels(backend: Services, frame: FrameInPath) -> Json:
    company, tracked, labelling = frame.camera.company, backend.tracked(frame), backend.labelling_of(frame)
    facings = [_place_json(place) for place in places_in(tracked, labelling)]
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
@needs(Role.LABEL)
def save_labels(backend: Services, caller: Caller, frame: FrameInPath, submission: Submission) -> Json:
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
        subject, labels, caller.author(submission.author), complete=submission.complete, replacing=submission.revision
    )
    backend.examples.note(labelling)
    return {"revision": labelling.revision}


def _place_json(place: Place) -> Json:
    product, label = place.facing.product, place.label
    pre_label = {
        "box": place.box,
        "product": place.product_id,
        "suggested": place.product_id if not label or label.origin == ORIGIN_ACCEPTED_PRE_LABEL else None,
        "confidence": product.confidence,
        "candidates": [candidate.product_id for candidate in product.candidates],
    }
    return pre_label | ({"label": f"{label.id}@{label.revision}", "author": label.author} if label else {})
