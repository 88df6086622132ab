"""`shelfsight planogram`."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import counted, print_rows, write_new_file
from shelfsight.app.options import AsJson, Company, Config, DataDir
from shelfsight.app.problems import tell
from shelfsight.app.querying import Author, ShelfName, queried
from shelfsight.core.errors import InputError
from shelfsight.core.names import DEFAULT_COMPANY, Address, clean_name

if TYPE_CHECKING:
    from shelfsight.query.planning import Planned
    from shelfsight.query.service import Query

planogram = typer.Typer(help="Say what should stand where, and check a shelf against it.", no_args_is_help=True)

Since = Annotated[
    str, typer.Option(metavar="TIME", help="Such as 2026-03-01, in the store's zone. By default, the next frame.")
]


@planogram.command("import")
def import_(
    shelf: ShelfName,
    file: Annotated[Path, typer.Argument(help="JSON, CSV or XLSX.")],
    since: Since = "",
    author: Author = "",
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Give a shelf a planogram. Its products match the catalogue's by id, then by name."""
    from shelfsight.records.sheets import read_file

    with queried(config, data_dir, creating=True) as query:
        name, since_ms = _dated(query, shelf, since)
        _tell_of(query.planning.import_file(name, read_file(file), str(file), author or getpass.getuser(), since_ms))
        if not query.reviews.find(name).shelf:
            tell(f"No frame has shown {name} yet.")


@planogram.command()
def from_frame(
    shelf: ShelfName,
    frame: Annotated[str, typer.Option(metavar="ID", help="By default, the latest good one.")] = "",
    since: Since = "",
    author: Author = "",
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Use what a frame showed as the planogram."""
    with queried(config, data_dir) as query:
        name, since_ms = _dated(query, shelf, since)
        _tell_of(query.planning.use_frame(name, frame, author or getpass.getuser(), since_ms))


@planogram.command("list")
def list_(
    *, as_json: AsJson = False, company: Company = DEFAULT_COMPANY, config: Config = None, data_dir: DataDir = None
) -> None:
    """List every planogram that each shelf has had."""
    from shelfsight.core.times import to_text

    with queried(config, data_dir) as query:
        rows = (
            {
                "shelf": one.shelf,
                "version": one.version,
                "since": to_text(one.since) if one.since.seconds else None,
                "rows": len(one.rows),
            }
            | {"positions": sum(len(row.positions) for row in one.rows), "source": one.source, "author": one.author}
            for one in query.planning.all(clean_name(company))
        )
        print_rows(rows, as_json=as_json, none="There are no planograms.")


@planogram.command()
def export(
    shelf: ShelfName,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="A new CSV file.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write a shelf's planogram as the CSV that `import` reads."""
    from shelfsight.records.planogram_files import write_planogram

    with queried(config, data_dir) as query:
        if not (current := query.planning.current(str(Address.parse(shelf)))).rows:
            raise InputError(shelf, "it has no planogram")
        write_new_file(file, write_planogram(current))


@planogram.command()
def check(shelf: ShelfName, *, as_json: AsJson = False, config: Config = None, data_dir: DataDir = None) -> None:
    """List how a shelf's latest good frame differs from its planogram."""
    import json

    from rich.console import Console

    from shelfsight.app.planogram_report import Comparison

    with queried(config, data_dir) as query:
        address = Address.parse(shelf)
        layout, find = query.reviews.layout(str(address)), query.library.catalog.lookup(address.company)
        if not layout.planogram_version:
            raise InputError(shelf, "no frame has been compared with a planogram yet")
        comparison = Comparison(layout, lambda product_id: find(product_id).name or product_id)
        if as_json:
            print(json.dumps(comparison.as_json()))
        else:
            comparison.print(Console())


@planogram.command()
def remove(
    shelf: ShelfName, since: Since = "", author: Author = "", config: Config = None, data_dir: DataDir = None
) -> None:
    """End a shelf's planogram. Its own history then says what belongs where."""
    with queried(config, data_dir) as query:
        name, since_ms = _dated(query, shelf, since)
        query.planning.remove(name, author or getpass.getuser(), since_ms)
        tell(f"Removed the planogram of {name}.")


def _dated(query: "Query", shelf: str, since: str) -> tuple[str, int | None]:
    from shelfsight.records.stores import read_time

    address = Address.parse(shelf)
    return str(address), read_time(query.library.stores.get(address.store_id), since) if since else None


def _tell_of(planned: "Planned") -> None:
    plan = planned.planogram
    size = f"{counted(sum(len(row.positions) for row in plan.rows), 'position')} in {counted(len(plan.rows), 'row')}"
    tell(f"Stored version {plan.version} of the planogram of {plan.shelf}: {size}.")
    for name in planned.unmatched:
        tell(f"{name} is not in the catalogue, and cannot be recognised until a product has its id.")
