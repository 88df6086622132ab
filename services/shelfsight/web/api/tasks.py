"""The task list."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from shelfsight.core.grants import Role, needs
from shelfsight.core.times import to_ms
from shelfsight.query.findings.docket import urgency
from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM, RESOLUTION_NONE_IN_STOCK
from shelfsight.web.backend import AddressInPath, Caller, Services, Visible
from shelfsight.web.shapes import Json, Text, finding_json

router = APIRouter()

_MOST_TASKS = 200
_REASONS = {"false alarm": RESOLUTION_FALSE_ALARM, "none in stock": RESOLUTION_NONE_IN_STOCK}


class Closing(BaseModel):
    reason: Literal["false alarm", "none in stock"]
    author: Text = ""
    note: Text = ""


@router.get("/tasks")
@needs(Role.READ)
def list_tasks(backend: Services, visible: Visible, closed: bool = False) -> Json:
    tasks = backend.query.tasks
    if closed:
        found = sorted(visible.gather(tasks.closed), key=lambda finding: -to_ms(finding.opened_at))
    else:
        found = sorted(visible.gather(tasks.open), key=urgency)
    return {"tasks": [finding_json(finding) for finding in found[:_MOST_TASKS]], "count": len(found)}


@router.post("/tasks/{store}/{name}/close")
@needs(Role.LABEL)
def close_task(backend: Services, caller: Caller, task: AddressInPath, closing: Closing) -> Json:
    author = caller.author(closing.author)
    return finding_json(backend.query.tasks.close(str(task), _REASONS[closing.reason], author, closing.note))
