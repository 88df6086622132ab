"""What a training run is asked to do. Free of torch, so that the command line can load it cheaply."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """`workers` is the number of processes that prepare batches; with 0 the trainer does it."""

    out: Path
    steps: int
    batch_size: int
    learning_rate: float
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
    def fingerprint(self) -> str:
        """Equal for two runs of which one may resume the other."""
        return repr(replace(self, workers=0, out=Path()))


@dataclass(frozen=True, kw_only=True)
class DetectorOptions(TrainingOptions):
    fully_labelled: bool = False


@dataclass(frozen=True, kw_only=True)
class EmbedderOptions(TrainingOptions):
    """`backbone`, `side_px` and `teacher` apply when there is no model to start from."""

    backbone: str | None
    side_px: int
    teacher: str
    detector: Path
    catalogs: tuple[Path, ...] = ()
