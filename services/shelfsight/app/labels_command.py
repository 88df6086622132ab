"""`shelfsight labels`."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.listing import counted, make_empty_folder, print_rows
from shelfsight.app.options import AsJson, Company, Config, DataDir, opened
from shelfsight.app.problems import tell
from shelfsight.core.errors import InputError
from shelfsight.core.names import DEFAULT_COMPANY, Address, clean_name
from shelfsight.core.products import checked_product_id, product_key

labels = typer.Typer(help="Import, export, list, correct and remove confirmed labels.", no_args_is_help=True)

Author = Annotated[str | None, typer.Option(metavar="NAME", help="Who answers for it. By default, your login.")]


@labels.command("import")
def import_(
    dataset: Annotated[Path, typer.Argument(help="Labelled shelf photos: YOLO, COCO, Label Studio, CVAT or VOC.")],
    *,
    camera: Annotated[
        str | None, typer.Option(metavar="STORE/CAMERA", help="The camera that took them, if it has not sent them.")
    ] = None,
    complete: Annotated[bool, typer.Option("--complete", help="Every product in these photos has a label.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the labels that a photo already has.")] = False,
    author: Author = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Confirm a dataset's labels. A photo with a frame's file name is that frame's labelling."""
    from shelfsight.app.label_files import LabelImport
    from shelfsight.vision.labels.dataset import read_labels

    with opened(config, data_dir, creating=True) as (system, on_error):
        photos = [photo for photo in read_labels(dataset, on_error) if photo.product_ids]
        address = Address.parse(camera, company) if camera else None
        if address and company not in (DEFAULT_COMPANY, address.company):
            raise InputError(str(address), f"not a camera of {company}")
        importer = LabelImport(system.library, address.company if address else clean_name(company), address)
        stored = importer.run(photos, author or getpass.getuser(), on_error, complete=complete, replace=replace)
        total, placed = sum(len(one.labels) for one in stored), sum(bool(one.camera) for one in stored)
        tell(f"Stored {counted(total, 'label')} on {counted(len(stored), 'photo')}, {placed} of them from a camera.")


@labels.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="A new or empty folder.")],
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write the labels and their photos as a COCO dataset."""
    from shelfsight.app.label_files import export_labels

    with opened(config, data_dir) as (system, _):
        make_empty_folder(folder)
        tell(f"Wrote {counted(export_labels(system, clean_name(company), folder), 'photo')} in {folder}.")


@labels.command("list")
def list_(
    *,
    camera: Annotated[str | None, typer.Option(metavar="STORE/CAMERA", help="Only this camera's.")] = None,
    product: Annotated[str | None, typer.Option(metavar="ID", help="Only this product's.")] = None,
    as_json: AsJson = False,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """List the labels, with the ids that `correct` and `remove` take."""
    from shelfsight.app.label_files import label_row

    with opened(config, data_dir) as (system, _):
        address = Address.parse(camera, company) if camera else None
        wanted = product and product_key(checked_product_id(product))
        rows = (
            label_row(labelling, label)
            for labelling in system.library.labellings.all(address.company if address else clean_name(company))
            if not address or labelling.camera == str(address)
            for label in labelling.labels
            if wanted in (None, product_key(label.product_id))
        )
        print_rows(rows, as_json=as_json, none="There is no such label.")


@labels.command()
def correct(
    label_id: Annotated[str, typer.Argument(metavar="LABEL")],
    product_id: Annotated[str, typer.Argument(metavar="PRODUCT")],
    *,
    author: Author = None,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Give a label another product."""
    with opened(config, data_dir) as (system, _):
        product_id = checked_product_id(product_id)
        system.library.labellings.correct(clean_name(company), label_id, product_id, author or getpass.getuser())
        tell(f"{label_id} is now {product_id}.")


@labels.command()
def remove(
    label_ids: Annotated[
        list[str], typer.Argument(metavar="LABEL...", help="The part before the dot is a whole photo.")
    ],
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Withdraw labels from search, the label history and the tracks."""
    with opened(config, data_dir) as (system, on_error):
        for label_id in label_ids:
            try:
                system.library.labellings.remove(clean_name(company), label_id)
                tell(f"Removed {label_id}.")
            except InputError as error:
                on_error(error)
