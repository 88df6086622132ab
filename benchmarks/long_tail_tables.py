"""What the long-tail benchmark compares, and on which schedules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from long_tail_classifier import ClassifierRuns
from long_tail_embedder import NO_STRATEGY, USUAL, EmbedderRuns
from long_tail_sets import cifar, trashnet

from shelfsight.training.long_tail.strategy import DEFAULT_STRATEGY
from shelfsight.training.options import RESNET32

HEADLINE = {
    "cross_entropy": "cross-entropy",
    "relabel": "relabel-tuned",
    "relabel_paper": "relabel",
    "default": DEFAULT_STRATEGY,
}
_BASELINES = [loss + balance for loss in ("cross-entropy", "focal") for balance in ("", "+resample", "+reweight")]
_RELABELLED = ["relabel", *(f"{baseline}+relabel" for baseline in _BASELINES[1:])]
_STRATEGIES = [*_BASELINES, *_RELABELLED, "relabel+counts-by-clustering", "relabel-tuned", "logit-adjusted", "modern"]
_VARIANTS = [
    "cross-entropy",
    "relabel",
    "relabel+balanced-mapper",
    *(f"relabel+balanced-mapper+{variant}" for variant in ("warm-up", "normalised", "fixed", "clusters")),
    "relabel+balanced-mapper+warm-up+fixed",
    "relabel+balanced-mapper+warm-up+fixed+clusters",
    "relabel+balanced-mapper+warm-up+fixed+counts-by-clustering",
    "relabel+resample+warm-up+fixed",
    "relabel+resample+warm-up+fixed+counts-by-clustering",
    "cross-entropy+resample",
    "logit-adjusted",
    "modern",
]


@dataclass(frozen=True)
class Table:
    runs: ClassifierRuns | EmbedderRuns
    strategies: Sequence[str]
    seeds: int = 3


def full_tables() -> dict[str, Table]:
    small = ClassifierRuns(partial(cifar, validation=False), RESNET32, 16, 1200, 64, 0.005)
    litter = partial(
        ClassifierRuns,
        backbone="mobilenetv3_large_100.ra_in1k",
        side_px=64,
        steps=150,
        batch_size=32,
        learning_rate=0.003,
    )
    return {
        "cifar-validation": Table(replace(small, load=partial(cifar, validation=True), explain=True), _VARIANTS, 1),
        "trashnet-validation": Table(
            litter(partial(trashnet, imbalance=100, validation=True), explain=True), _VARIANTS, 2
        ),
        "cifar": Table(small, _STRATEGIES),
        "cifar-32px": Table(replace(small, side_px=32, steps=2400), ["cross-entropy", DEFAULT_STRATEGY]),
        "trashnet-10": Table(litter(partial(trashnet, imbalance=10, validation=False)), _STRATEGIES),
        "trashnet-100": Table(litter(partial(trashnet, imbalance=100, validation=False)), _STRATEGIES),
        "embedder": Table(EmbedderRuns(), [USUAL, NO_STRATEGY, *_STRATEGIES, "sub-centre-arcface"]),
    }


def short_table() -> Table:
    return Table(full_tables()["cifar"].runs, list(HEADLINE.values()), seeds=1)
