"""`shelfsight train classifier`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from shelfsight.app.problems import printable, reporting, tell
from shelfsight.app.train_options import STRATEGY_HELP, BatchSize, Out, Steps, Workers, prepare
from shelfsight.training.classifier.accuracy import Accuracy, percent
from shelfsight.training.long_tail.strategy import DEFAULT_STRATEGY, parse_strategy
from shelfsight.training.options import RESNET32, ClassFolders, ClassifierOptions, Schedule


def classifier(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of photos for each class.")],
    *,
    out: Out,
    test: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Photos to test on, laid out the same way. Nothing is held out.")
    ] = None,
    hold_out: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of each class to test on, up to 50 photos.")
    ] = 0.2,
    imbalance: Annotated[
        float | None,
        typer.Option(metavar="RATIO", min=1, max=1e6, help="Leave photos out, until largest / smallest is this."),
    ] = None,
    strategy: Annotated[str, typer.Option(metavar="WORDS", help=STRATEGY_HELP)] = DEFAULT_STRATEGY,
    backbone: Annotated[
        str, typer.Option(metavar="NAME", help=f"A timm model, or {RESNET32}, which is never pretrained.")
    ] = "mobilenetv3_large_100.ra_in1k",
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Use no pretrained weights.")] = False,
    photo_size: Annotated[
        int | None, typer.Option(metavar="PX", min=16, max=1024, help=f"128 by default, and 32 for {RESNET32}.")
    ] = None,
    steps: Steps = 1000,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the photos, in place of --steps.")] = None,
    batch_size: BatchSize = 32,
    schedule: Annotated[
        Schedule, typer.Option(help="AdamW on a cosine, or the relabelling paper's SGD with two drops.")
    ] = Schedule.COSINE,
    learning_rate: Annotated[
        float | None, typer.Option(min=0, help="The peak rate: 0.003 by default, and 0.1 on the paper's schedule.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Workers = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the accuracies as one line of JSON.")] = False,
) -> None:
    """Train a classifier on a folder of classes, however unequal, and measure it on each."""
    with reporting() as on_error:
        usual_rate = 0.1 if schedule is Schedule.PAPER else 0.003
        options = ClassifierOptions(
            out=out,
            strategy=parse_strategy(strategy),
            backbone=backbone,
            pretrained=not from_scratch and backbone != RESNET32,
            side_px=photo_size or (32 if backbone == RESNET32 else 128),
            steps=steps,
            epochs=epochs,
            batch_size=batch_size,
            schedule=schedule,
            learning_rate=usual_rate if learning_rate is None else learning_rate,
            seed=seed,
            workers=workers,
        )
        prepare(out)
        from shelfsight.training.classifier.plot import plot_accuracy
        from shelfsight.training.classifier.recipe import train_classifier

        folders = ClassFolders(train=folder, test=test, held_out_share=hold_out, imbalance=imbalance)
        accuracy = train_classifier(folders, options, on_error)
        if as_json:
            print(json.dumps(asdict(accuracy)))
        else:
            _print_accuracy(accuracy)
        plot_accuracy(accuracy, plot := out.with_name(out.name + ".png"))
        tell(f"Wrote {out} and {plot}. Use it with: shelfsight classify PHOTOS --model {out}")


def _print_accuracy(accuracy: Accuracy) -> None:
    figures = (Column(title, justify="right") for title in ("Trained on", "Tested on", "Accuracy"))
    table = Table(Column("Class", overflow="fold"), "Group", *figures, box=box.SIMPLE_HEAD)
    for one in accuracy.classes:
        group = "head" if one.in_head else "tail"
        table.add_row(Text(printable(one.name)), group, str(one.trained_on), str(one.tested_on), percent(one.accuracy))
    Console().print(table)
    print(
        f"Balanced accuracy {percent(accuracy.balanced)}: head {percent(accuracy.head)}, tail {percent(accuracy.tail)}"
    )
