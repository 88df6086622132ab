"""Turns this project's errors into HTTP answers."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from shelfsight.core import errors
from shelfsight.records.sheets import BadRowsError

_STATUSES = {
    errors.NoTokenError: 401,
    errors.NotAllowedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooOftenError: 429,
    errors.OutageError: 503,
}


def refuse(request: Request, error: errors.InputError | errors.OutageError) -> JSONResponse:
    faults = error.faults if isinstance(error, BadRowsError) else []
    response = JSONResponse({"error": str(error), "faults": faults}, _STATUSES.get(type(error), 400))
    if isinstance(error, errors.NoTokenError):
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, errors.TooOftenError):
        response.headers["Retry-After"] = str(error.wait_s)
    return response


def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    fault = error.errors()[0]
    return JSONResponse({"error": f"{'.'.join(map(str, fault['loc'][1:])) or 'the request'}: {fault['msg']}"}, 400)
