"""`shelfsight stores`."""

from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.listing import counted
from shelfsight.app.options import Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.app.querying import ShelfName, queried
from shelfsight.core.names import Address

stores = typer.Typer(help="Set time zones, opening hours and shelf outlines.", no_args_is_help=True)


@stores.command("import")
def import_(file: Path, config: Config = None, data_dir: DataDir = None) -> None:
    """Set each store that a YAML file describes. Others stay as they are."""
    from shelfsight.records.store_files import read_stores

    with opened(config, data_dir, creating=True) as (system, _):
        described = [system.library.stores.describe(store) for store in read_stores(file)]
        tell(f"Stored {counted(len(described), 'store')}.")


@stores.command()
def export(config: Config = None, data_dir: DataDir = None) -> None:
    """Print the stores as the YAML that `import` reads."""
    from shelfsight.records.store_files import stores_as_yaml

    with opened(config, data_dir) as (system, _):
        print(stores_as_yaml(system.library.stores.all()), end="")


@stores.command()
def rearranged(
    shelf: ShelfName,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 2026-03-01T08:30, in the store's zone. By default, now.")
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Say that a shelf's earlier labels and tracks no longer describe it."""
    from shelfsight.records.stores import read_time

    with queried(config, data_dir) as query:
        address, stores = Address.parse(shelf), query.library.stores
        query.reviews.get(str(address))
        at_ms = read_time(stores.get(address.store_id), at) if at else query.clock()
        stores.mark_rearranged(address, at_ms)
        tell(f"{address} starts afresh with its next frame.")
