"""The review queue, the shortlist of doubtful labels, and a facing's nearest examples."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from shelfsight.core.products import checked_product_id
from shelfsight.records.labellings import MOST_LABELS
from shelfsight.review.desk import FLATTERY, Example, Suspect
from shelfsight.review.questions import Facing, Question
from shelfsight.web.backend import AnyStore, Company, FrameInPath, Services
from shelfsight.web.shapes import Author, Corners, CornersInQuery, Json, Text, corners

router = APIRouter()

_NEAREST = 6


class Ticked(BaseModel):
    camera: str
    frame_id: str
    box: Corners
    track_id: str


class Group(BaseModel):
    facings: Annotated[list[Ticked], Field(min_length=1, max_length=MOST_LABELS)]

    def ticked(self) -> list[Facing]:
        return [Facing(**dict(facing)) for facing in self.facings]


class Answer(Group):
    product: Text
    author: Author


class Verdict(BaseModel):
    action: Literal["keep", "correct", "remove"]
    product: Text = ""
    author: Author


@router.get("/review/questions")
def questions(backend: Services, company: Company, store: AnyStore) -> Json:
    queue = backend.review.queue(company, store)
    names = backend.names(company, (candidate for question in queue for candidate in question.candidates))
    return {"items": [_question_json(question) for question in queue], "names": names}


@router.post("/review/answer")
def answer(backend: Services, company: Company, given: Answer) -> Json:
    for labelling in backend.review.answer(company, given.ticked(), given.product, given.author):
        backend.examples.note(labelling)
    return {}


@router.post("/review/dismiss")
def dismiss(backend: Services, company: Company, group: Group) -> Json:
    backend.review.dismiss(company, group.ticked())
    return {}


@router.get("/review/suspects")
def suspects(backend: Services, company: Company) -> Json:
    found = backend.review.suspects(company)
    names = backend.names(company, (name for one in found for name in (one.label.product_id, one.suggested)))
    return {"items": [_suspect_json(suspect) for suspect in found], "names": names}


@router.post("/review/suspects/{label_id}")
def settle(backend: Services, company: Company, label_id: str, verdict: Verdict) -> Json:
    labellings = backend.library.labellings
    if verdict.action == "keep":
        backend.review.keep(company, label_id, verdict.author)
    elif verdict.action == "remove":
        backend.examples.note(labellings.remove(company, label_id))
    else:
        backend.examples.note(
            labellings.correct(company, label_id, checked_product_id(verdict.product), verdict.author)
        )
    return {}


@router.get("/review/agreement")
def agreement(backend: Services, company: Company) -> Json:
    return asdict(backend.review.agreement(company)) | {"caveat": FLATTERY}


@router.get("/frames/{store}/{name}/{frame_id}/nearest")
def nearest(backend: Services, frame: FrameInPath, box: Annotated[CornersInQuery, Query()]) -> Json:
    company = frame.camera.company
    found = backend.review.nearest(company, str(frame.camera), frame.id, box, _NEAREST)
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
