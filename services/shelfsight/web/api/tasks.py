"""The task list."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM, RESOLUTION_NONE_IN_STOCK
from shelfsight.web.backend import AddressInPath, AnyStore, Company, Services
from shelfsight.web.shapes import Author, Json, Text, finding_json

router = APIRouter()

_MOST_TASKS = 200
_REASONS = {"false alarm": RESOLUTION_FALSE_ALARM, "none in stock": RESOLUTION_NONE_IN_STOCK}


class Closing(BaseModel):
    reason: Literal["false alarm", "none in stock"]
    author: Author
    note: Text = ""


@router.get("/tasks")
def list_tasks(backend: Services, company: Company, store: AnyStore, closed: bool = False) -> Json:
    tasks = backend.query.tasks
    found = tasks.closed(company, store) if closed else tasks.open(company, store)
    return {"tasks": [finding_json(finding) for finding in found[:_MOST_TASKS]], "count": len(found)}


@router.post("/tasks/{store}/{name}/close")
def close_task(backend: Services, task: AddressInPath, closing: Closing) -> Json:
    return finding_json(backend.query.tasks.close(str(task), _REASONS[closing.reason], closing.author, closing.note))
