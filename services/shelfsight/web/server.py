"""The web application: the page's files, its API and the backend for Label Studio."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware

from shelfsight.core.errors import ConflictError, InputError, NotFoundError, OutageError
from shelfsight.records.sheets import BadRowsError
from shelfsight.web.api import figures, frames, labels, photos, products, review, shelves, tasks
from shelfsight.web.backend import Backend, Services
from shelfsight.web.guard import Guard
from shelfsight.web.label_studio import routes as label_studio
from shelfsight.web.shapes import Json

LARGEST_REQUEST_BYTES = 64 * 2**20
_STATIC = Path(__file__).with_name("static")
_STATUSES = {NotFoundError: 404, ConflictError: 409, OutageError: 503}


def web_app(backend: Backend) -> FastAPI:
    app = FastAPI(openapi_url=None, max_body_size=LARGEST_REQUEST_BYTES)
    app.state.backend = backend
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/api/companies")(_companies)
    for routes in (figures, frames, labels, photos, products, review, shelves, tasks):
        app.include_router(routes.router, prefix="/api/{company}")
    app.include_router(label_studio.router, prefix="/label-studio/{company}")
    app.exception_handler(InputError)(_refuse)
    app.exception_handler(OutageError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse_malformed)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(Guard, hosts=backend.settings.web.hosts)
    return app


def _companies(backend: Services) -> Json:
    return {"companies": backend.query.reviews.companies()}


def _refuse(request: Request, error: InputError | OutageError) -> JSONResponse:
    faults = error.faults if isinstance(error, BadRowsError) else []
    return JSONResponse({"error": str(error), "faults": faults}, _STATUSES.get(type(error), 400))


def _refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    fault = error.errors()[0]
    return JSONResponse({"error": f"{'.'.join(map(str, fault['loc'][1:])) or 'the request'}: {fault['msg']}"}, 400)
