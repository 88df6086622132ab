"""The calls that Label Studio makes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from shelfsight.core.errors import InputError, NotAllowedError, OutageError
from shelfsight.core.grants import Role, needs
from shelfsight.core.names import tidied
from shelfsight.core.settings.access import LabelStudioSettings
from shelfsight.vision.photos import decode_photo
from shelfsight.web.backend import Backend, Caller, Company, Services
from shelfsight.web.label_studio.annotations import Annotations
from shelfsight.web.label_studio.photos import fetch_photo, unsigned
from shelfsight.web.label_studio.project import Project, config_for
from shelfsight.web.shapes import Json

router = APIRouter()
log = logging.getLogger(__name__)

_in_order = threading.Lock()
"""Label Studio waits only a second for a webhook, so an annotation's next one may come while the last is handled."""


class Setup(BaseModel):
    config: str = Field(alias="schema")


class Task(BaseModel):
    id: int = 0
    data: Json


class Tasks(BaseModel):
    tasks: list[Task]
    label_config: str


class Annotation(BaseModel):
    id: int
    result: list[Json] = []
    was_cancelled: bool = False
    completed_by: int | None = None
    updated_by: int | None = None


class ProjectDetails(BaseModel):
    label_config: str = ""


class Happening(BaseModel):
    action: str
    project: ProjectDetails = ProjectDetails()
    task: Task | list[Task] = []
    annotation: Annotation | list[Annotation] = []
    annotations: list[Annotation] = []


def _settings(backend: Services, caller: Caller) -> LabelStudioSettings:
    settings = backend.settings.label_studio
    with _logged():
        if settings is None:
            raise InputError("label_studio", "not configured; set label_studio.url and label_studio.token")
        if caller.company and caller.company != tidied(settings.company):
            raise NotAllowedError("label_studio.company", f"it is not {caller.company}")
    return settings


Configured = Annotated[LabelStudioSettings, Depends(_settings)]


@router.get("/health")
@needs(Role.LABEL, every_store=True)
async def health() -> Json:
    return {"status": "UP"}


@router.get("/config.xml")
@needs(Role.LABEL, every_store=True)
def config(backend: Services, company: Company) -> Response:
    listed = (one for one in backend.library.catalog.all(company) if not (one.delisted or one.merged_into))
    return Response(config_for(listed), media_type="text/plain")


@router.post("/setup")
@needs(Role.LABEL, every_store=True)
def setup(backend: Services, request: Setup, _: Configured) -> Json:
    with _logged():
        Project.parse(request.config)
    return {"model_version": _version(backend)}


@router.post("/predict")
@needs(Role.LABEL, every_store=True)
def predict(backend: Services, company: Company, request: Tasks, settings: Configured) -> Json:
    """A task whose photo cannot be used gets an empty list, which Label Studio takes as no prediction."""
    project, version = Project.parse(request.label_config), {"model_version": _version(backend)}

    def predictions(task: Task) -> list[Json]:
        try:
            address = project.photo_address(task.data)
            pixels = decode_photo(fetch_photo(settings, address), unsigned(address))
            return [project.prediction(backend.recognise(company, "", pixels)) | version]
        except (InputError, OutageError) as error:
            log.warning("Label Studio's task %d gets no prediction: %s", task.id, error)
            return []

    return {"results": [predictions(task) for task in request.tasks]}


@router.post("/webhook")
@needs(Role.LABEL, every_store=True)
def webhook(backend: Services, caller: Caller, company: Company, happening: Happening, settings: Configured) -> Json:
    annotations = Annotations(backend, company, caller.name)
    with _in_order, _logged():
        if happening.action == "ANNOTATIONS_DELETED":
            for deleted in happening.annotations:
                annotations.withdraw(deleted.id)
        elif isinstance(one := happening.annotation, Annotation) and isinstance(happening.task, Task):
            if one.was_cancelled:
                annotations.withdraw(one.id)
            else:
                address = Project.parse(happening.project.label_config).photo_address(happening.task.data)
                annotations.keep(one.model_dump(), address, fetch_photo(settings, address))
    return {}


def _version(backend: Backend) -> str:
    return f"shelfsight-{backend.library.models.bundles().active.embedder[:8]}"


@contextmanager
def _logged() -> Iterator[None]:
    """Label Studio shows its users the status of a refusal, but not the reason."""
    try:
        yield
    except (InputError, OutageError) as error:
        log.warning("refused a call from Label Studio: %s", error)
        raise
