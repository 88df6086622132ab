"""The error that users see as a message, never as a traceback."""

from collections.abc import Callable
from os import PathLike
from typing import NoReturn, TypeAlias


class InputError(Exception):
    """Something that a user brought cannot be used. Names the file and the cause."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source = str(source)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


OnError: TypeAlias = Callable[[InputError], None]
"""Told of each bad file in a batch. The batch goes on if it returns."""


def raise_error(error: InputError) -> NoReturn:
    raise error


class OutageError(Exception):
    """A server or the disk cannot be used just now. The same call may work later."""


class ConflictError(InputError):
    """Someone else has changed the record since it was read."""


class NotFoundError(InputError):
    """There is no such record."""
