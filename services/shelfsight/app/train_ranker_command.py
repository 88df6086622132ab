"""`shelfsight train ranker`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.labelled_frames import USUAL_DAYS, Days, Frames, LabelDelay, LabelledFrames, counting
from shelfsight.app.options import Catalogs, Company, Config, DataDir, Datasets, settings_from
from shelfsight.app.problems import reporting, tell
from shelfsight.app.querying import StoreName
from shelfsight.app.train_options import check_writable
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.names import DEFAULT_COMPANY

if TYPE_CHECKING:
    from shelfsight.core.settings import Settings
    from shelfsight.tracking.ranker import Ranker


def ranker(
    folder: Frames = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The ranker to write, if it wins.")],
    labels: Datasets = None,
    catalog: Catalogs = None,
    simulated: Annotated[
        int, typer.Option(metavar="STORES", min=0, help="Fit afresh on this many simulated stores, and not on labels.")
    ] = 0,
    company: Company = DEFAULT_COMPANY,
    store: StoreName = "",
    days: Days = USUAL_DAYS,
    label_delay: LabelDelay = 0,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Refit the ranker on your labels, and write it only if it beats the one in use on later frames."""
    with reporting() as on_error:
        check_writable(out)
        if simulated and (folder or labels or catalog):
            raise InputError("--simulated", "cannot be combined with frames, labels or a catalogue")
        settings = settings_from(config, data_dir)
        frames = LabelledFrames(folder, catalog, labels, company, store, days, label_delay)
        if new := _afresh(simulated, settings, on_error) if simulated else _refitted(frames, settings, on_error):
            partial = out.with_name(out.name + ".partial")
            partial.write_bytes(new.content)
            partial.replace(out)
            tell(f"Wrote {out}. Use it with the setting models.ranker.")
        else:
            tell("The old ranker is at least as good, so nothing was written.")


def _refitted(frames: LabelledFrames, settings: "Settings", on_error: OnError) -> "Ranker | None":
    from shelfsight.app.models_in_use import read_ranker
    from shelfsight.learning.ranker_fit import lessons_in, refit

    old = read_ranker(settings.models.ranker)
    with frames.taped(settings, on_error) as (_, tape):
        if len({name for _, names in tape.truth.values() for name in names}) < 2:
            raise InputError("the labels", "all are of one product, and a ranker needs at least two to tell apart")
        result = refit(lessons_in(tape, settings.realgram), old)
    for title, marks in (("Old", result.old), ("New", result.new)):
        print(f"{title}: {marks.accuracy:.1%} of {result.tested_on:,} later labels, log loss {marks.log_loss:.3f}")
    return result.ranker if result.wins else None


def _afresh(stores: int, settings: "Settings", on_error: OnError) -> "Ranker":
    from shelfsight.app.taping import record_tape
    from shelfsight.learning.practice import as_if_real, practice_series
    from shelfsight.learning.ranker_fit import fit, lessons_in

    lessons = []
    with counting("Simulating") as count:
        for number in range(stores):
            with TemporaryDirectory(prefix="shelfsight-") as scratch:
                tape = record_tape(practice_series(number, Path(scratch)), settings, Path(scratch, "tape"), on_error)
                lessons += lessons_in(tape, settings.realgram)
            count(stores)
    return fit(as_if_real(lessons))
