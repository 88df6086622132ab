"""Each client has its own errors for a server that is away. The stages know only one."""

from collections.abc import Iterator
from contextlib import contextmanager

from shelfsight.core.errors import OutageError


@contextmanager
def outage_of(server: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise OutageError(f"{server}: {str(error).partition(chr(10))[0] or type(error).__name__}") from error
