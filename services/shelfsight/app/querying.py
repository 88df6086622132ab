"""What the commands that reach the query service's records share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.options import opened
from shelfsight.app.problems import tell
from shelfsight.core.errors import InputError, OnError

if TYPE_CHECKING:
    from shelfsight.query.service import Query

Author = Annotated[str, typer.Option(metavar="NAME", help="Who answers for it. By default, your user name.")]
StoreName = Annotated[str, typer.Option("--store", metavar="NAME", help="Only this store.")]
ShelfName = Annotated[str, typer.Argument(metavar="[COMPANY/]STORE/SHELF")]


@contextmanager
def queried(config: Path | None, data_dir: Path | None, *, creating: bool = False) -> Iterator["Query"]:
    from shelfsight.app.losses import open_state

    with opened(config, data_dir, creating=creating) as (system, on_error), each_bad_row(on_error):
        query = system.query
        open_state(system)
        yield query


@contextmanager
def each_bad_row(on_error: OnError) -> Iterator[None]:
    """Reports every bad row of a file on a line of its own."""
    from shelfsight.records.sheets import BadRowsError

    try:
        yield
    except BadRowsError as error:
        for fault in error.faults:
            on_error(InputError(error.source, fault))
        tell("Nothing in it was used.")
