"""Turns this project's errors into gRPC statuses."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import grpc

from shelfsight.core.errors import ConflictError, InputError, NotFoundError, OutageError

Method = TypeVar("Method", bound=Callable[..., Any])

_CODES = {
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    ConflictError: grpc.StatusCode.ABORTED,
    OutageError: grpc.StatusCode.UNAVAILABLE,
}


def answering(method: Method) -> Method:
    @functools.wraps(method)
    def answer(service: object, request: object, context: grpc.ServicerContext) -> object:
        with _as_status(context):
            return method(service, request, context)

    return cast(Method, answer)


def streaming(method: Method) -> Method:
    @functools.wraps(method)
    def stream(service: object, request: object, context: grpc.ServicerContext) -> Iterator[object]:
        with _as_status(context):
            yield from method(service, request, context)

    return cast(Method, stream)


@contextmanager
def _as_status(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except (InputError, OutageError) as error:
        context.abort(_CODES.get(type(error), grpc.StatusCode.INVALID_ARGUMENT), str(error)[:1000])
