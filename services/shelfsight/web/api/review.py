"""The review queue, the shortlist of doubtful labels, and a facing's nearest examples."""

from dataclasses import asdict
from functools import cache
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from shelfsight.core.errors import NotFoundError
from shelfsight.core.grants import Grant, Role, needs
from shelfsight.core.products import checked_product_id
from shelfsight.records.labellings import MOST_LABELS
from shelfsight.review.desk import FLATTERY, Example, Suspect
from shelfsight.review.questions import Facing, Question
from shelfsight.web.backend import Caller, Company, FrameInPath, Services, Visible
from shelfsight.web.shapes import Corners, CornersInQuery, Json, Text, corners

router = APIRouter()

_NEAREST = 6
_MOST_ITEMS = 50
_MOST_SIFTED = 500
"""Of the whole company's examples or doubtful labels, for those of the stores that a token is limited to."""


class Ticked(BaseModel):
    camera: str
    frame_id: str
    box: Corners
    track_id: str


class Group(BaseModel):
    facings: Annotated[list[Ticked], Field(min_length=1, max_length=MOST_LABELS)]

    def ticked(self, caller: Grant, company: str) -> list[Facing]:
        return [
            Facing(str(caller.address(one.camera, company)), one.frame_id, one.box, one.track_id)
            for one in self.facings
        ]


class Answer(Group):
    product: Text
    author: Text = ""


class Verdict(BaseModel):
    action: Literal["keep", "correct", "remove"]
    product: Text = ""
    author: Text = ""


@router.get("/review/questions")
@needs(Role.LABEL)
def questions(backend: Services, visible: Visible) -> Json:
    queue = sorted(visible.gather(backend.review.queue), key=lambda question: -question.worth)[:_MOST_ITEMS]
    names = backend.names(visible.company, (candidate for question in queue for candidate in question.candidates))
    return {"items": [_question_json(question) for question in queue], "names": names}


@router.post("/review/answer")
@needs(Role.LABEL)
def answer(backend: Services, caller: Caller, company: Company, given: Answer) -> Json:
    facings, author = given.ticked(caller, company), caller.author(given.author)
    for labelling in backend.review.answer(company, facings, given.product, author):
        backend.examples.note(labelling)
    return {}


@router.post("/review/dismiss")
@needs(Role.LABEL)
def dismiss(backend: Services, caller: Caller, company: Company, group: Group) -> Json:
    backend.review.dismiss(company, group.ticked(caller, company))
    return {}


@router.get("/review/suspects")
@needs(Role.LABEL)
def suspects(backend: Services, visible: Visible) -> Json:
    found = backend.review.suspects(visible.company, _MOST_SIFTED if visible.stores else _MOST_ITEMS)
    found = [one for one in found if visible.holds(one.labelling.camera)][:_MOST_ITEMS]
    names = backend.names(visible.company, (name for one in found for name in (one.label.product_id, one.suggested)))
    return {"items": [_suspect_json(suspect) for suspect in found], "names": names}


@router.post("/review/suspects/{label_id}")
@needs(Role.LABEL)
def settle(backend: Services, caller: Caller, visible: Visible, label_id: str, verdict: Verdict) -> Json:
    company, labellings, author = visible.company, backend.library.labellings, caller.author(verdict.author)
    if not visible.holds(labellings.find(company, label_id.partition(".")[0]).camera):
        raise NotFoundError(label_id, f"{company} has no such label")
    if verdict.action == "keep":
        backend.review.keep(company, label_id, author)
    elif verdict.action == "remove":
        backend.examples.note(labellings.remove(company, label_id))
    else:
        backend.examples.note(labellings.correct(company, label_id, checked_product_id(verdict.product), author))
    return {}


@router.get("/review/agreement")
@needs(Role.LABEL, every_store=True)
def agreement(backend: Services, company: Company) -> Json:
    return asdict(backend.review.agreement(company)) | {"caveat": FLATTERY}


@router.get("/frames/{store}/{name}/{frame_id}/nearest")
@needs(Role.READ)
def nearest(backend: Services, visible: Visible, frame: FrameInPath, box: Annotated[CornersInQuery, Query()]) -> Json:
    company, wanted = frame.camera.company, _MOST_SIFTED if visible.stores else _NEAREST
    camera_of = cache(lambda labelling_id: backend.library.labellings.find(company, labelling_id).camera)
    examples = backend.review.nearest(company, str(frame.camera), frame.id, box, wanted)
    shown = (one for one in examples if not one.box or visible.holds(camera_of(one.labelling_id)))
    found = list(islice(shown, _NEAREST))
    names = backend.names(company, (example.product_id for example in found))
    return {"nearest": [_example_json(example) for example in found], "names": names}


def _question_json(question: Question) -> Json:
    facings = [asdict(facing) for facing in question.facings]
    return {"reason": question.reason, "facings": facings, "candidates": question.candidates}


def _suspect_json(suspect: Suspect) -> Json:
    label, labelling = suspect.label, suspect.labelling
    return {
        "id": label.id,
        "product": label.product_id,
        "suggested": suspect.suggested,
        "author": label.author,
        "source": labelling.camera.partition("/")[2] or labelling.file_name,
        "labelling": labelling.id,
        "box": corners(label.box),
    }


def _example_json(example: Example) -> Json:
    shown = {"product": example.product_id, "score": example.score}
    if example.box:
        return shown | {"labelling": example.labelling_id, "box": example.box}
    return shown | {"shot": example.photo_key.rpartition("/")[2]}
