"""`shelfsight dead-letters`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import counted, print_rows
from shelfsight.app.options import AsJson, Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.core.errors import InputError

if TYPE_CHECKING:
    from shelfsight.app.system import System
    from shelfsight.v1.events_pb2 import DeadLetter

dead_letters = typer.Typer(help="See and retry the frames and events that were set aside.", no_args_is_help=True)

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...")]
All = Annotated[bool, typer.Option("--all", help="Every one.")]


@dead_letters.command("list")
def list_(*, as_json: AsJson = False, config: Config = None, data_dir: DataDir = None) -> None:
    """List them with their reasons, oldest first."""
    from shelfsight.core.times import to_text

    with opened(config, data_dir) as (system, _):
        rows = (
            {
                "id": one.id,
                "at": to_text(one.failed_at),
                "stage": one.stage,
                "key": one.envelope.key,
                "reason": one.reason,
            }
            for one in system.library.dead_letters.all()
        )
        print_rows(rows, as_json=as_json, none="Nothing has been set aside.")


@dead_letters.command()
def retry(ids: Ids = None, *, every: All = False, config: Config = None, data_dir: DataDir = None) -> None:
    """Send them again to the stage that set them aside."""
    from shelfsight.runtime.dead_letters import event_in
    from shelfsight.runtime.deaths import Deaths

    with opened(config, data_dir) as (system, _):
        letters = _chosen(system, ids or (), every=every)
        for letter in letters:
            Deaths(system.state, letter.stage).pardon(event_in(letter).id)
            system.library.dead_letters.retry(letter)
        tell(f"Queued {counted(len(letters), 'event')}.")


@dead_letters.command()
def drop(ids: Ids = None, *, every: All = False, config: Config = None, data_dir: DataDir = None) -> None:
    """Forget them. A frame's photo stays in the records until retention deletes it."""
    with opened(config, data_dir) as (system, _):
        letters = _chosen(system, ids or (), every=every)
        for letter in letters:
            system.library.dead_letters.drop(letter)
        tell(f"Dropped {counted(len(letters), 'event')}.")


def _chosen(system: "System", ids: Sequence[str], *, every: bool) -> list["DeadLetter"]:
    if bool(ids) == every:
        raise InputError("dead-letters", "give ids, or --all")
    letters = system.library.dead_letters.all()
    for unknown in set(ids) - {letter.id for letter in letters}:
        raise InputError(unknown, "no such dead letter")
    return [letter for letter in letters if every or letter.id in ids]
