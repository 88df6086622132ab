"""What a training run is asked to do. Free of torch, so that the command line can load it cheaply."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.training.long_tail.strategy import Strategy

RESNET32 = "resnet32"
USUAL_LABELLED_SHARE = 0.25
USUAL_SIDE_PX = 128


class Schedule(StrEnum):
    COSINE = "cosine"
    PAPER = "paper"


class Batches(StrEnum):
    """What the labelled products of one batch have in common, besides their company."""

    CONFUSABLE = "confusable"
    CATEGORY = "category"
    RANDOM = "random"


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """`workers` is the number of processes that prepare batches; with 0 the trainer does it."""

    out: Path
    steps: int
    batch_size: int
    learning_rate: float
    schedule: Schedule = Schedule.COSINE
    seed: int = 0
    workers: int = 0
    start_from: Path | None = None
    labels: tuple[Path, ...] = ()
    unlabelled: tuple[Path, ...] = ()
    artwork: tuple[Path, ...] = ()
    fonts: tuple[Path, ...] = ()

    @property
    def checkpoint(self) -> Path:
        return self.out.with_name(self.out.name + ".checkpoint")

    @property
    def backbone_rate_share(self) -> float:
        """Pretrained weights move more slowly than new ones, which keeps what they know of real photos."""
        return 0.3

    @property
    def fingerprint(self) -> str:
        """Equal for two runs of which one may resume the other."""
        return repr(replace(self, workers=0, out=Path()))


@dataclass(frozen=True, kw_only=True)
class DetectorOptions(TrainingOptions):
    fully_labelled: bool = False


@dataclass(frozen=True, kw_only=True)
class EmbedderOptions(TrainingOptions):
    """`backbone` and `teacher` apply when there is no model to start from. The result is compared with `old_model`."""

    backbone: str | None = None
    teacher: str = ""
    side_px: int | None = None
    detector: Path = SHIPPED_DETECTOR
    old_model: Path = SHIPPED_EMBEDDER
    catalogs: tuple[Path, ...] = ()
    companies: tuple[str, ...] = ()
    pretrain: tuple[Path, ...] = ()
    pretrain_steps: int = 0
    batches: Batches = Batches.CONFUSABLE
    held_out_share: float = 0
    strategy: Strategy | None = None
    labelled_share: float = USUAL_LABELLED_SHARE


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(TrainingOptions):
    """`epochs`, if given, replaces `steps`."""

    backbone: str
    pretrained: bool
    side_px: int
    strategy: Strategy
    epochs: int | None = None

    @property
    def backbone_rate_share(self) -> float:
        return super().backbone_rate_share if self.pretrained else 1


@dataclass(frozen=True, kw_only=True)
class ClassFolders:
    """With no `test` folder, `held_out_share` of each class in `train` is tested on."""

    train: Path
    test: Path | None
    held_out_share: float
    imbalance: float | None
