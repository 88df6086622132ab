"""How the command line reports bad input: a line on standard error, and an exit status of 1."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from shelfsight.core.errors import InputError, OnError


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that a file name cannot drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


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
    except OSError as error:
        if error.filename is None:
            raise
        report(InputError(error.filename, str(error.strerror).lower()))
    if errors:
        raise typer.Exit(1)
