"""Options that several commands share. Heavy modules are imported only when a command runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.problems import reporting
from shelfsight.core.errors import InputError, OnError

if TYPE_CHECKING:
    from shelfsight.app.system import System
    from shelfsight.core.settings import Settings

Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The settings. By default $SHELFSIGHT_CONFIG, or shelfsight.yaml."),
]
DataDir = Annotated[
    Path | None, typer.Option("--data-dir", metavar="DIR", file_okay=False, help="Overrides the setting data_dir.")
]
Company = Annotated[str, typer.Option(metavar="NAME", help="Whose products and labels.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each.")]
Catalogs = Annotated[
    list[Path] | None, typer.Option(metavar="DIR", help="Pack shots: DIR/<product id>.jpg or DIR/<product id>/*.jpg.")
]
Datasets = Annotated[
    list[Path] | None,
    typer.Option(metavar="DATASET", help="Labelled shelf photos: YOLO, COCO, Label Studio, CVAT or VOC."),
]


def settings_from(config: Path | None, data_dir: Path | None) -> "Settings":
    from shelfsight.core.settings import load_settings

    settings = load_settings(config)
    return settings.model_copy(update={"data_dir": data_dir}) if data_dir else settings


def existing_system(settings: "Settings") -> "System":
    """A missing data folder is a mistake, such as running the command from somewhere else."""
    from shelfsight.app.system import System

    if not (settings.s3 or settings.data_dir.is_dir()):
        raise InputError(settings.data_dir, "no data here yet; give --data-dir or --config if it is elsewhere")
    return System(settings)


@contextmanager
def opened(config: Path | None, data_dir: Path | None, *, creating: bool = False) -> Iterator[tuple["System", OnError]]:
    from shelfsight.app.system import System

    with reporting() as on_error:
        settings = settings_from(config, data_dir)
        yield System(settings) if creating else existing_system(settings), on_error
