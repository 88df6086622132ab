"""`shelfsight train`."""

from typing import Annotated

import typer

from shelfsight.app.problems import reporting, tell
from shelfsight.app.train_classifier_command import classifier
from shelfsight.app.train_embedder_command import embedder
from shelfsight.app.train_options import (
    Artwork,
    BatchSize,
    Fonts,
    Labels,
    LearningRate,
    Out,
    StartFrom,
    Steps,
    Unlabelled,
    Workers,
    prepare,
)
from shelfsight.app.train_ranker_command import ranker
from shelfsight.core.models import SHIPPED_DETECTOR
from shelfsight.training.options import DetectorOptions

train = typer.Typer(help="Train a model. Run the same command again to resume it.", no_args_is_help=True)


@train.command()
def detector(
    *,
    out: Out,
    labels: Labels = None,
    fully_labelled: Annotated[
        bool, typer.Option("--fully-labelled", help="The labels box every product, so all else is background.")
    ] = False,
    unlabelled: Unlabelled = None,
    start_from: StartFrom = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from an ImageNet backbone.")] = False,
    artwork: Artwork = None,
    fonts: Fonts = None,
    steps: Steps = 1500,
    batch_size: BatchSize = 8,
    learning_rate: LearningRate = 5e-4,
    seed: int = 0,
    workers: Workers = 0,
) -> None:
    """Train the detector on rendered shelves and any photos that you give."""
    with reporting() as on_error:
        prepare(out, start_from, from_scratch)
        from shelfsight.training.detector.recipe import train_detector

        options = DetectorOptions(
            out=out,
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            workers=workers,
            start_from=None if from_scratch else start_from or SHIPPED_DETECTOR,
            labels=tuple(labels or ()),
            fully_labelled=fully_labelled,
            unlabelled=tuple(unlabelled or ()),
            artwork=tuple(artwork or ()),
            fonts=tuple(fonts or ()),
        )
        train_detector(options, on_error)
        tell(f"Wrote {out}. Use it with: shelfsight recognize --detector {out}")


train.command()(embedder)
train.command()(ranker)
train.command()(classifier)
