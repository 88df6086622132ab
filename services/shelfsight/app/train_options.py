"""The options and checks that the `train` commands share."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from shelfsight.core.errors import InputError

STRATEGY_HELP = "How to treat rare classes: words joined by +, such as focal+resample+relabel. See docs/long-tail.md."

Out = Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The ONNX file to write.")]
Steps = Annotated[int, typer.Option(min=1, help="Batches to learn from.")]
BatchSize = Annotated[int, typer.Option(min=4, help="Pictures in a batch.")]
LearningRate = Annotated[float, typer.Option(min=0, help="The peak rate. The backbone gets 0.3 of it.")]
Workers = Annotated[int, typer.Option(min=0, help="Processes that render batches. Use most of the cores with a GPU.")]
StartFrom = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A model from this command to continue. By default, the shipped one."),
]
Labels = Annotated[list[Path] | None, typer.Option(metavar="DATASET", help="Labelled shelf photos.")]
Unlabelled = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Shelf photos with no labels.")]
Artwork = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Photos to print on rendered packs.")]
Fonts = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Fonts to letter rendered packs with.")]


def prepare(out: Path, start_from: Path | None = None, afresh: bool = False) -> None:
    """Fail now over what would otherwise fail after hours."""
    if not all(map(find_spec, ("torch", "timm", "onnxscript", "matplotlib"))):
        raise InputError("train", "needs the train extra; in a checkout, run: pip install '.[train]'")
    if start_from and afresh:
        raise InputError(start_from, "--start-from cannot be combined with starting afresh")
    check_writable(out)


def check_writable(out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=out.parent):
        pass
