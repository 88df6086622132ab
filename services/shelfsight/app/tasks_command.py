"""`shelfsight tasks`."""

import getpass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import print_rows, write_new_file
from shelfsight.app.options import AsJson, Company, Config, DataDir
from shelfsight.app.problems import tell
from shelfsight.app.querying import Author, StoreName, queried
from shelfsight.core.names import DEFAULT_COMPANY, clean_name

if TYPE_CHECKING:
    from shelfsight.v1.findings_pb2 import Finding

tasks = typer.Typer(help="List and close what the stores should fix.", no_args_is_help=True)

TaskId = Annotated[str, typer.Argument(metavar="ID", help="As `tasks list` shows it.")]


class Reason(StrEnum):
    FALSE_ALARM = "false-alarm"
    NONE_IN_STOCK = "none-in-stock"


@tasks.command("list")
def list_(
    *,
    store: StoreName = "",
    closed: Annotated[bool, typer.Option("--all", help="List the closed ones too.")] = False,
    as_json: AsJson = False,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List the open findings, the most urgent first."""
    from google.protobuf.json_format import MessageToDict

    with queried(config, data_dir) as query:
        scope = clean_name(company), store and clean_name(store)
        findings = query.tasks.between(*scope) if closed else query.tasks.open(*scope)
        rows = (
            MessageToDict(one, preserving_proto_field_name=True) if as_json else _row(one, closed) for one in findings
        )
        print_rows(rows, as_json=as_json, none="There is nothing to fix.")


@tasks.command()
def close(
    task_id: TaskId,
    *,
    reason: Annotated[Reason, typer.Option(help="A fix needs no closing: the camera sees it.")],
    note: Annotated[str, typer.Option(metavar="TEXT")] = "",
    author: Author = "",
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Close a task. It is not raised again until the camera has seen it put right."""
    from shelfsight.v1.findings_pb2 import Resolution

    with queried(config, data_dir) as query:
        finding = query.tasks.close(
            task_id, Resolution.Value(f"RESOLUTION_{reason.name}"), author or getpass.getuser(), note
        )
        tell(f"Closed: {finding.title}")


@tasks.command()
def photo(
    task_id: TaskId,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="A new JPEG file.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write a task's photo, with its place marked and people blurred."""
    from shelfsight.query.findings.photos import photo_of

    with queried(config, data_dir) as query:
        write_new_file(file, photo_of(query.tasks.get(task_id), query.results, query.library.frames))


def _row(finding: "Finding", with_state: bool) -> dict[str, object]:
    from shelfsight.core.times import to_text
    from shelfsight.query.findings.wording import kind_name, resolution_name

    row: dict[str, object] = {
        "kind": kind_name(finding.kind),
        "shelf": finding.shelf.partition("/")[2],
        "task": finding.title,
        "detail": finding.detail.replace("\n", "; "),
        "since": to_text(finding.first_seen),
    }
    return row | ({"state": resolution_name(finding.resolution)} if with_state else {}) | {"id": finding.id}
