"""`shelfsight doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from shelfsight.app.options import AsJson, Config, DataDir, opened
from shelfsight.app.problems import printable

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def doctor(
    *,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, help="How long a server may take.")] = 30,
    as_json: AsJson = False,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Check the settings, the servers and the models, and say how to fix what is wrong. Exits with 1 on a fault."""
    from shelfsight.app.doctor.checks import checks_for
    from shelfsight.app.doctor.rounds import diagnose
    from shelfsight.app.logs import start_logging
    from shelfsight.core.settings.masking import masking

    levels = set()
    with opened(config, data_dir, creating=True) as (system, _):
        start_logging(system.settings)
        mask = masking(system.settings)
        for subject, found in diagnose(list(checks_for(system)), timeout):
            levels.add(found.level)
            if as_json:
                print(json.dumps({"subject": subject, **asdict(found), "text": mask(found.text)}))
            else:
                level = typer.style(f"{found.level:8}", _COLOURS[found.level])
                fix = found.fix and f"\n{'':17}{found.fix}"
                typer.echo(f"{level}{subject:9}{printable(mask(found.text))}{fix}")
    if "fault" in levels:
        raise typer.Exit(1)
