"""`shelfsight evaluate` and `shelfsight tune`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.labelled_frames import USUAL_DAYS, Days, Frames, LabelDelay, LabelledFrames, counting
from shelfsight.app.listing import print_rows
from shelfsight.app.options import Catalogs, Company, Config, DataDir, Datasets, settings_from
from shelfsight.app.problems import reporting, tell
from shelfsight.app.querying import StoreName
from shelfsight.app.train_options import check_writable
from shelfsight.core.errors import InputError
from shelfsight.core.names import DEFAULT_COMPANY


def evaluate(
    folder: Frames = None,
    *,
    labels: Datasets = None,
    catalog: Catalogs = None,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The report.")] = Path("evaluation.html"),
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    company: Company = DEFAULT_COMPANY,
    store: StoreName = "",
    days: Days = USUAL_DAYS,
    label_delay: LabelDelay = 0,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Measure accuracy on your own labelled frames, each named before its labels arrive."""
    from shelfsight.app.models_in_use import configured_ranker
    from shelfsight.learning import evaluation
    from shelfsight.learning.judging import judge
    from shelfsight.learning.rehearsal import outcomes_of
    from shelfsight.learning.report import as_html

    with reporting() as on_error:
        check_writable(out)
        settings = settings_from(config, data_dir)
        ranker, frames = (
            configured_ranker(settings),
            LabelledFrames(folder, catalog, labels, company, store, days, label_delay),
        )
        with frames.taped(settings, on_error) as (series, tape):
            judged = list(judge(tape, outcomes_of(tape, settings.realgram, ranker)))
            if not any(one.beliefs for one in judged):
                cause = "no labelled facing could be named; that needs --catalog, or an earlier labelled frame"
                raise InputError("nothing to evaluate", cause)
            figures = evaluation.evaluate(judged)
            out.write_text(as_html(figures, series.shots), "utf-8", errors="replace")
        if as_json:
            print(json.dumps(figures.as_json()))
        else:
            rows = ({"rung": rung, "accuracy": f"{share:.1%}"} for rung, share in figures.ladder.items())
            print_rows(rows, as_json=False, none="")
        tell(f"Wrote {out}, on {figures.labels:,} labels in {figures.frames:,} frames.")


def tune(
    folder: Frames = None,
    *,
    labels: Datasets = None,
    catalog: Catalogs = None,
    trials: Annotated[int, typer.Option(min=1, help="Settings to try.")] = 30,
    company: Company = DEFAULT_COMPANY,
    store: StoreName = "",
    days: Days = USUAL_DAYS,
    label_delay: LabelDelay = 0,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Fit plain realgram's parameters to your labels, and print them as settings."""
    import yaml

    from shelfsight.learning import tuning

    with reporting() as on_error:
        settings = settings_from(config, data_dir)
        frames = LabelledFrames(folder, catalog, labels, company, store, days, label_delay)
        with frames.taped(settings, on_error) as (_, tape), counting("Tuning") as count:
            tuned = tuning.tune(tape, settings.realgram, trials, lambda: count(trials))
        tell(f"On {tuned.labels:,} labels: {tuned.before:.1%} as set now, and {tuned.after:.1%} with these settings.")
        tell("The second figure is from the labels that were fitted to, so expect a little less.")
        print(yaml.safe_dump({"naming": "realgram", "realgram": tuned.settings.model_dump()}), end="")
