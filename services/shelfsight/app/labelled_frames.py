"""The input that `evaluate`, `tune` and `train ranker` share: files, or else an installation's own records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from shelfsight.app.options import existing_system
from shelfsight.core.errors import InputError, OnError

if TYPE_CHECKING:
    from shelfsight.core.settings import Settings
    from shelfsight.learning.series import Series, Tape

Frames = Annotated[
    Path | None,
    typer.Argument(
        metavar="[DIR]", help="Frames, as for replay. With no DIR and no --labels, the stored ones are used."
    ),
]
Days = Annotated[float, typer.Option(min=0, max=3650, help="Of the stored frames, up to the newest labelled one.")]
LabelDelay = Annotated[
    float, typer.Option(metavar="HOURS", min=0, max=10_000, help="How long after its frame a labelling arrives.")
]
USUAL_DAYS = 14


@dataclass(frozen=True)
class LabelledFrames:
    folder: Path | None
    catalogs: list[Path] | None
    datasets: list[Path] | None
    company: str
    store: str
    days: float
    label_delay_hours: float

    @contextmanager
    def taped(self, settings: "Settings", on_error: OnError) -> Iterator[tuple["Series", "Tape"]]:
        from shelfsight.app.taping import record_tape
        from shelfsight.core.times import HOUR_MS

        with TemporaryDirectory(prefix="shelfsight-") as scratch:
            series = self._series(settings, Path(scratch), on_error)
            series = replace(series, label_delay_ms=round(self.label_delay_hours * HOUR_MS))
            with counting("Recognising") as count:
                tape = record_tape(series, settings, Path(scratch, "tape"), on_error, count)
            yield series, tape

    def _series(self, settings: "Settings", scratch: Path, on_error: OnError) -> "Series":
        from shelfsight.app.series_sources import photos_as_series, stored_series
        from shelfsight.core.names import clean_name
        from shelfsight.learning.series import Series
        from shelfsight.vision.catalog import find_pack_shots
        from shelfsight.vision.labels.dataset import read_labels

        if not (self.folder or self.datasets or self.catalogs):
            store = self.store and clean_name(self.store)
            return stored_series(existing_system(settings), clean_name(self.company), store, self.days, scratch)
        if self.store:
            raise InputError("--store", "chooses among the stored frames, so it cannot be combined with files")
        shots = [shot for one in self.catalogs or () for shot in find_pack_shots(one, on_error)]
        labelled = [photo for one in self.datasets or () for photo in read_labels(one, on_error) if photo.product_ids]
        if not labelled:
            raise InputError("--labels", "give the labels of some of the frames, to compare the answers with")
        return Series(self.folder, shots, labelled) if self.folder else photos_as_series(shots, labelled, scratch)


@contextmanager
def counting(title: str) -> Iterator[Callable[[int], None]]:
    """A progress bar. Call what it yields after each step, with how many there are in all."""
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task(title, total=None)
        yield lambda total: progress.update(task, total=total, advance=1)
