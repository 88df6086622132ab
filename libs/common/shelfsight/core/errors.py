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


class NoTokenError(InputError):
    """The caller has shown no token that works."""


class NotAllowedError(InputError):
    """The caller's token does not reach that far."""


class TooOftenError(InputError):
    """The caller is past a limit that waiting will lift."""

    def __init__(self, source: str, cause: str, wait_s: int) -> None:
        super().__init__(source, f"{cause}; try again in {wait_s} s")
        self.wait_s = wait_s
