"""The web application: the page's files, its API and the backend for Label Studio."""

from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.settings.access import LARGEST_REQUEST_BYTES
from shelfsight.records.gate import Gate
from shelfsight.records.tokens import Tokens
from shelfsight.web import sessions
from shelfsight.web.api import figures, frames, labels, photos, products, review, shelves, tasks
from shelfsight.web.backend import Backend, authorise
from shelfsight.web.guard import Guard
from shelfsight.web.label_studio import routes as label_studio
from shelfsight.web.refusals import refuse, refuse_malformed

_STATIC = Path(__file__).with_name("static")


def web_app(backend: Backend) -> FastAPI:
    app = FastAPI(openapi_url=None, max_body_size=LARGEST_REQUEST_BYTES)
    app.state.backend = backend
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.include_router(sessions.router, prefix="/api")
    for routes in (figures, frames, labels, photos, products, review, shelves, tasks):
        app.include_router(routes.router, prefix="/api/{company}", dependencies=[Depends(authorise)])
    app.include_router(label_studio.router, prefix="/label-studio/{company}", dependencies=[Depends(authorise)])
    app.exception_handler(InputError)(refuse)
    app.exception_handler(OutageError)(refuse)
    app.exception_handler(RequestValidationError)(refuse_malformed)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(sessions.Admission, gate=Gate(backend.settings.access, Tokens(backend.blobs, backend.clock)))
    app.add_middleware(Guard, hosts=backend.settings.web.hosts)
    return app
