"""`shelfsight train`."""

from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.problems import reporting, tell
from shelfsight.app.train_classifier_command import classifier
from shelfsight.app.train_options import STRATEGY_HELP, BatchSize, LearningRate, Out, Steps, Workers, prepare
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.training.long_tail.strategy import parse_strategy
from shelfsight.training.options import USUAL_LABELLED_SHARE, DetectorOptions, EmbedderOptions

train = typer.Typer(help="Train a model. Run the same command again to resume it.", no_args_is_help=True)

StartFrom = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A model from this command to continue. By default, the shipped one."),
]
Labels = Annotated[list[Path] | None, typer.Option(metavar="DATASET", help="Labelled shelf photos.")]
Unlabelled = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Shelf photos with no labels.")]
Artwork = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Photos to print on rendered packs.")]
Fonts = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Fonts to letter rendered packs with.")]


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


@train.command()
def embedder(
    *,
    out: Out,
    catalog: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Photos of products, in a folder for each.")
    ] = None,
    labels: Labels = None,
    unlabelled: Unlabelled = None,
    start_from: StartFrom = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start afresh from this pretrained timm model.")
    ] = None,
    crop_size: Annotated[int, typer.Option(min=64, help="A crop's side in pixels, with --backbone.")] = 128,
    teacher: Annotated[
        str, typer.Option(metavar="NAME", help="The timm model to learn general features from, with --backbone.")
    ] = "vit_small_patch14_dinov2.lvd142m",
    detector: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Finds the products in --unlabelled photos.")
    ] = None,
    strategy: Annotated[str | None, typer.Option(metavar="WORDS", help=STRATEGY_HELP)] = None,
    labelled_share: Annotated[
        float, typer.Option(min=0.05, max=0.9, help="The share of a batch from --catalog and --labels.")
    ] = USUAL_LABELLED_SHARE,
    artwork: Artwork = None,
    fonts: Fonts = None,
    steps: Steps = 1000,
    batch_size: BatchSize = 72,
    learning_rate: LearningRate = 3e-4,
    seed: int = 0,
    workers: Workers = 0,
) -> None:
    """Train the embedder on rendered look-alikes and any photos that you give."""
    with reporting() as on_error:
        prepare(out, start_from, backbone is not None)
        from shelfsight.training.embedder.recipe import train_embedder

        options = EmbedderOptions(
            out=out,
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            workers=workers,
            start_from=None if backbone else start_from or SHIPPED_EMBEDDER,
            backbone=backbone,
            side_px=crop_size,
            teacher=teacher,
            detector=detector or SHIPPED_DETECTOR,
            strategy=parse_strategy(strategy) if strategy else None,
            labelled_share=labelled_share,
            catalogs=tuple(catalog or ()),
            labels=tuple(labels or ()),
            unlabelled=tuple(unlabelled or ()),
            artwork=tuple(artwork or ()),
            fonts=tuple(fonts or ()),
        )
        train_embedder(options, on_error)
        tell(f"Wrote {out}. Use it with: shelfsight recognize --embedder {out}")


train.command()(classifier)
