"""`shelfsight stores`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.listing import counted
from shelfsight.app.options import Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.core.errors import InputError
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
    shelf: Annotated[str, typer.Argument(metavar="[COMPANY/]STORE/SHELF")],
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 2026-03-01T08:30, in the store's zone. By default, now.")
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Say that a shelf's earlier labels and tracks no longer describe it."""
    from shelfsight.core.times import to_ms
    from shelfsight.query.shelves import Shelves
    from shelfsight.records.stores import zone_of

    with opened(config, data_dir) as (system, _):
        address, at_ms = Address.parse(shelf), system.clock()
        if not Shelves(system.state, system.blobs).state(str(address)).shelf:
            raise InputError(str(address), "no frame has shown this shelf")
        if at:
            try:
                moment = datetime.fromisoformat(at)
            except ValueError:
                raise InputError(at, "expected a time such as 2026-03-01T08:30") from None
            at_ms = to_ms(moment.replace(tzinfo=moment.tzinfo or zone_of(system.library.stores.get(address.store_id))))
        system.library.stores.mark_rearranged(address, at_ms)
        tell(f"{address} starts afresh with its next frame.")
