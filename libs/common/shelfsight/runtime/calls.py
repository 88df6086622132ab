"""The gRPC call that this thread is answering. A servicer's methods have no argument that could carry it."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from shelfsight.core.grants import Grant


@dataclass(frozen=True)
class Call:
    """`confirm` raises once the caller's token has stopped working."""

    grant: Grant
    confirm: Callable[[], None]


current_call: ContextVar[Call] = ContextVar("current_call")


def caller() -> Grant:
    return current_call.get().grant
