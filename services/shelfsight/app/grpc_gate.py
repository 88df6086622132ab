"""Every gRPC call passes here: its token and role are checked, and this project's errors become statuses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc

from shelfsight.core import errors
from shelfsight.core.grants import need_of
from shelfsight.records.gate import Gate, secret_in
from shelfsight.runtime.calls import Call, current_call
from shelfsight.runtime.metrics import REQUESTS

_CODES = {
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.ConflictError: grpc.StatusCode.ABORTED,
    errors.OutageError: grpc.StatusCode.UNAVAILABLE,
    errors.NoTokenError: grpc.StatusCode.UNAUTHENTICATED,
    errors.NotAllowedError: grpc.StatusCode.PERMISSION_DENIED,
    errors.TooOftenError: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
_HEALTH = "/grpc.health.v1.Health/"
_REFLECTION = "/grpc.reflection."


class GateInterceptor(grpc.ServerInterceptor):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler, path = continuation(handler_call_details), handler_call_details.method
        if handler is None or path.startswith(_HEALTH):
            # Probes have no token. A watch would let anybody hold a call open for good, and clients do without it.
            return handler if path == f"{_HEALTH}Check" else None
        method = handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream

        @contextmanager
        def admitted(requests: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
            with _as_status(context):
                secret = secret_in(str(dict(context.invocation_metadata()).get("authorization", "")))
                grant = self._gate.admit(secret)
                if not path.startswith(_REFLECTION):
                    grant.require(need_of(method))
                current_call.set(Call(grant, partial(self._gate.confirm, secret)))
                yield requests if handler.request_streaming else _first(requests)

        def answer(requests: Iterator[object], context: grpc.ServicerContext) -> object:
            with admitted(requests, context) as request:
                return method(request, context)

        def stream(requests: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
            with admitted(requests, context) as request:
                yield from method(request, context)

        # Taken as a stream, which is the same on the wire, a request is not read until its sender is admitted.
        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *codecs)
        return grpc.stream_unary_rpc_method_handler(answer, *codecs)


def _first(requests: Iterator[object]) -> object:
    if (request := next(requests, None)) is None:
        raise errors.InputError("the request", "none was sent")
    return request


@contextmanager
def _as_status(context: grpc.ServicerContext) -> Iterator[None]:
    code = grpc.StatusCode.UNKNOWN
    try:
        yield
        code = grpc.StatusCode.OK
    except (errors.InputError, errors.OutageError) as error:
        code = _CODES.get(type(error), grpc.StatusCode.INVALID_ARGUMENT)
        context.abort(code, str(error)[:1000])
    finally:
        REQUESTS.labels("grpc", code.name if context.is_active() else "CANCELLED").inc()
