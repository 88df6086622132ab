"""`shelfsight catalog`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import counted, make_empty_folder, print_rows
from shelfsight.app.options import AsJson, Company, Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.app.querying import each_bad_row
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.names import DEFAULT_COMPANY, clean_name, tidied
from shelfsight.core.products import checked_product_id

if TYPE_CHECKING:
    from shelfsight.records.library import Library

catalog = typer.Typer(help="Import, export, list, correct and remove products.", no_args_is_help=True)

ProductId = Annotated[str, typer.Argument(metavar="PRODUCT")]
Text = Annotated[str | None, typer.Option(metavar="TEXT")]


@catalog.command("import")
def import_(
    path: Annotated[
        Path,
        typer.Argument(help="A CSV or XLSX file, or pack shots: PATH/<product id>.jpg or PATH/<product id>/*.jpg."),
    ],
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Add products' names, brands and categories, or their pack shots. Nothing is removed."""
    with opened(config, data_dir, creating=True) as (system, on_error), each_bad_row(on_error):
        if path.is_file():
            _import_sheet(system.library, clean_name(company), path)
        else:
            _import_folder(system.library, clean_name(company), path, on_error)


def _import_sheet(library: "Library", company: str, path: Path) -> None:
    from shelfsight.records.catalog_sheets import read_catalog_sheet
    from shelfsight.records.sheets import read_file

    products = read_catalog_sheet(read_file(path), str(path))
    changed = library.catalog.import_details(company, products)
    tell(f"Read {counted(len(products), 'product')}: {changed:,} new or changed.")


def _import_folder(library: "Library", company: str, folder: Path, on_error: OnError) -> None:
    from shelfsight.app.importing import import_pack_shots
    from shelfsight.vision.catalog import find_pack_shots

    if not folder.exists():
        raise InputError(folder, "no such folder or file")
    if not (shots := find_pack_shots(folder, on_error)):
        raise InputError(folder, "no pack shots in this folder")
    products = import_pack_shots(library, company, shots, on_error)
    tell(f"Stored the pack shots of {counted(len(products), 'product')}.")
    for product in (product for product in products if product.delisted):
        tell(f"{product.product_id} stays delisted until `shelfsight catalog restore` brings it back.")


@catalog.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="A new or empty folder.")],
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write the pack shots and products.csv, which `import` reads, and every product's record as products.json."""
    from shelfsight.app.catalog_files import export_catalog

    with opened(config, data_dir) as (system, on_error):
        make_empty_folder(folder)
        tell(f"Wrote {counted(export_catalog(system, clean_name(company), folder, on_error), 'product')} in {folder}.")


@catalog.command("list")
def list_(
    *, as_json: AsJson = False, company: Company = DEFAULT_COMPANY, config: Config = None, data_dir: DataDir = None
) -> None:
    """List the products, with their pack shots and how many labels each has."""
    from shelfsight.app.catalog_files import product_row

    with opened(config, data_dir) as (system, _):
        library, company = system.library, clean_name(company)
        labels = Counter(label.product_id for one in library.labellings.all(company) for label in one.labels)
        rows = (product_row(one) | {"labels": labels[one.product_id]} for one in library.catalog.all(company))
        print_rows(rows, as_json=as_json, none=f"The catalogue of {company} is empty.")


@catalog.command()
def correct(
    product_id: ProductId,
    *,
    name: Text = None,
    brand: Text = None,
    category: Text = None,
    merge_into: Annotated[
        str | None, typer.Option(metavar="PRODUCT", help="Count it as this product. A new id renames it.")
    ] = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Change a product's details, rename it, or merge it into another."""
    given = {"name": name, "brand": brand, "category": category}
    details = {field: tidied(text) for field, text in given.items() if text is not None}
    with opened(config, data_dir) as (system, _):
        library, company = system.library, clean_name(company)
        product_id = library.catalog.get(company, checked_product_id(product_id)).product_id
        if not details and merge_into is None:
            raise InputError(product_id, "nothing to change; give --name, --brand, --category or --merge-into")
        if merge_into is not None:
            library.merge(company, product_id, checked_product_id(merge_into))
        library.catalog.set_details(company, product_id, details)
        tell(f"Corrected {product_id}.")


@catalog.command()
def remove(
    product_id: ProductId,
    *,
    pack_shot: Annotated[str | None, typer.Option(metavar="ID", help="Remove only this pack shot.")] = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Delist a product. Its labels and pack shots are kept, and have no effect."""
    with opened(config, data_dir) as (system, _):
        if pack_shot is None:
            system.library.delist(clean_name(company), checked_product_id(product_id))
        else:
            system.library.catalog.remove_pack_shot(clean_name(company), checked_product_id(product_id), pack_shot)
        tell(f"Removed {pack_shot or product_id}.")


@catalog.command()
def restore(
    product_id: ProductId, company: Company = DEFAULT_COMPANY, config: Config = None, data_dir: DataDir = None
) -> None:
    """Undo a delisting or a merge."""
    with opened(config, data_dir) as (system, _):
        system.library.restore(clean_name(company), checked_product_id(product_id))
        tell(f"Restored {product_id}.")
