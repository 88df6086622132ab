"""How the command line reports bad input: a line on standard error, and an exit status of 1."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from shelfsight.core.errors import InputError, OnError, OutageError

if TYPE_CHECKING:
    from shelfsight.core.settings import Settings

_CLUSTER_CLIENTS = ("aiokafka", "faust", "qdrant_client", "redis", "tritonclient")


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that a file name cannot drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def log_to_stderr(settings: "Settings | None" = None) -> None:
    from shelfsight.app.logs import start_logging
    from shelfsight.core.settings import Settings

    start_logging(settings or Settings.model_construct())


@contextmanager
def reporting() -> Iterator[OnError]:
    """Yields the callback for errors that a batch can survive. One that is raised ends the command."""
    errors: list[InputError] = []

    def report(error: InputError) -> None:
        errors.append(error)
        tell(f"error: {error}")

    try:
        yield report
    except InputError as error:
        report(error)
    except OutageError as error:
        report(InputError("not available", str(error)))
    except ModuleNotFoundError as error:
        if error.name not in _CLUSTER_CLIENTS:
            raise
        report(InputError(str(error.name), "not installed; install shelfsight[cluster]"))
    except OSError as error:
        if error.filename is None:
            raise
        report(InputError(error.filename, str(error.strerror).lower()))
    if errors:
        raise typer.Exit(1)
