"""Admits each request by its token, before its body is read. A browser keeps the token in a cookie."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.grants import Need, Role
from shelfsight.records.gate import Gate, secret_in
from shelfsight.web.backend import Caller, Services
from shelfsight.web.refusals import refuse
from shelfsight.web.shapes import Json

router = APIRouter()

_COOKIE = "shelfsight"
_SESSION_S = 30 * 24 * 3600


class Admission:
    """Only the page's own files are public, and they hold no data."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app = app
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, request = self._app, Request(scope)
        if scope["path"] != "/" and not scope["path"].startswith("/static/"):
            try:
                request.state.grant = await run_in_threadpool(self._gate.admit, _secret_of(request))
            except (InputError, OutageError) as error:
                app = refuse(request, error)
        await app(scope, receive, send)


@router.get("/session")
def session(backend: Services, caller: Caller) -> Json:
    """`name` is empty where no token is asked for."""
    caller.require(Need(Role.READ))
    companies = [caller.company] if caller.company else backend.query.reviews.companies()
    return {"name": caller.name, "role": caller.role, "companies": companies, "stores": caller.stores}


@router.post("/session")
async def sign_in(request: Request, response: Response, caller: Caller) -> Json:
    caller.require(Need(Role.READ))
    # Behind a proxy that ends TLS, only the browser's own word says that it is in use.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(_COOKIE, _secret_of(request), _SESSION_S, secure=secure, httponly=True, samesite="strict")
    return {}


@router.delete("/session")
async def sign_out(response: Response) -> Json:
    response.delete_cookie(_COOKIE)
    return {}


def _secret_of(request: Request) -> str:
    """A proxy's own basic authentication may ride along with a browser's cookie."""
    authorization, cookie = request.headers.get("authorization", ""), request.cookies.get(_COOKIE, "")
    return cookie if cookie and not authorization.lower().startswith("bearer ") else secret_in(authorization)
