"""`shelfsight train embedder`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.options import Config, DataDir, existing_system, settings_from
from shelfsight.app.problems import reporting, tell
from shelfsight.app.train_options import (
    STRATEGY_HELP,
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
from shelfsight.core.errors import InputError
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.training.long_tail.strategy import parse_strategy
from shelfsight.training.options import USUAL_LABELLED_SHARE, Batches, EmbedderOptions

if TYPE_CHECKING:
    from shelfsight.training.embedder.retrieval import Retrieval

_BACKBONE_NAMES = {"vit-b/32": "vit_base_patch32_224.augreg_in21k_ft_in1k"}


class Recipe(StrEnum):
    MIXED = "mixed"
    PUBLISHED = "published"


def embedder(
    *,
    out: Out,
    catalog: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Photos of products, in a folder for each.")
    ] = None,
    labels: Labels = None,
    company: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Use this company's stored labels and pack shots.")
    ] = None,
    unlabelled: Unlabelled = None,
    recipe: Annotated[
        Recipe, typer.Option(help="Mix in rendered look-alikes, or train on labels alone, as published.")
    ] = Recipe.MIXED,
    batches: Annotated[Batches, typer.Option(help="Which labelled products share a batch.")] = Batches.CONFUSABLE,
    pretrain: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A public product set, laid out as --catalog, to go first.")
    ] = None,
    pretrain_steps: Steps = 1000,
    hold_out: Annotated[
        float, typer.Option(min=0, max=0.5, help="The share of products, and of cameras, to test on and not train on.")
    ] = 0.15,
    start_from: StartFrom = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start afresh from ViT-B/32, or any pretrained timm model.")
    ] = None,
    crop_size: Annotated[int | None, typer.Option(min=64, help="A crop's side in pixels.")] = None,
    teacher: Annotated[
        str, typer.Option(metavar="NAME", help="The timm model to learn general features from, with --backbone.")
    ] = "vit_small_patch14_dinov2.lvd142m",
    detector: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Finds the products in --unlabelled photos.")
    ] = None,
    strategy: Annotated[str | None, typer.Option(metavar="WORDS", help=STRATEGY_HELP)] = None,
    labelled_share: Annotated[
        float, typer.Option(min=0.05, max=0.9, help="The share of a mixed batch that is labelled crops.")
    ] = USUAL_LABELLED_SHARE,
    artwork: Artwork = None,
    fonts: Fonts = None,
    steps: Steps = 1000,
    batch_size: BatchSize = 72,
    learning_rate: LearningRate = 3e-4,
    seed: int = 0,
    workers: Workers = 0,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Train the embedder on your labels and rendered look-alikes, and compare it with the one in use."""
    with reporting() as on_error:
        prepare(out, start_from, backbone is not None)
        if strategy and recipe is Recipe.PUBLISHED:
            raise InputError("--strategy", "cannot be combined with --recipe published, which draws its own batches")
        from shelfsight.training.embedder.recipe import train_embedder

        settings, known_as = settings_from(config, data_dir), _BACKBONE_NAMES.get((backbone or "").lower())
        system = existing_system(settings) if company else None
        options = EmbedderOptions(
            out=out,
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            workers=workers,
            start_from=None if backbone else start_from or SHIPPED_EMBEDDER,
            old_model=start_from or settings.models.embedder,
            backbone=known_as or backbone,
            side_px=crop_size or (224 if known_as else None),
            teacher=teacher,
            detector=detector or SHIPPED_DETECTOR,
            strategy=parse_strategy(strategy) if strategy else None,
            labelled_share=1 if recipe is Recipe.PUBLISHED else labelled_share,
            batches=batches,
            held_out_share=hold_out,
            pretrain=tuple(pretrain or ()),
            pretrain_steps=pretrain_steps,
            catalogs=tuple(catalog or ()),
            companies=tuple(company or ()),
            labels=tuple(labels or ()),
            unlabelled=tuple(unlabelled or ()),
            artwork=tuple(artwork or ()),
            fonts=tuple(fonts or ()),
        )
        _report(train_embedder(options, on_error, (system.library, system.blobs) if system else None))
        tell(f"Wrote {out}. Use it with: shelfsight recognize --embedder {out}")


def _report(retrievals: Sequence["Retrieval"]) -> None:
    for one in retrievals:
        print(f"Top-1 on {one.title}: old {one.old:.1%}, new {one.new:.1%} ({one.queries:,} crops)")
    if not retrievals:
        tell("Nothing was tested: that needs --hold-out, and several products that are each labelled in two photos.")
    elif any(one.new < one.old for one in retrievals):
        tell("The new model does worse than the old one. Keep the old one, or train on more labels.")
