"""`shelfsight demo`."""

from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.problems import reporting, tell
from shelfsight.app.recognize_command import recognize
from shelfsight.core.errors import InputError

_SEED = 9
_MARKER = ".shelfsight-demo"


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path(
        "shelfsight-demo"
    ),
) -> None:
    """Render a shelf and its pack shots, then name every product on it."""
    from shelfsight.simulator.showcase import render_showcase

    with reporting():
        if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
            raise InputError(out, "holds other files, which the demo might replace; choose an empty folder with --out")
        out.mkdir(parents=True, exist_ok=True)
        (out / _MARKER).touch()
        photo, catalog = render_showcase(_SEED, (2000, 1250), facings=50).save(out)
    drawn = out / "drawn"
    tell(f"Rendered a shelf. Running: shelfsight recognize {photo} --catalog {catalog} --draw {drawn}")
    recognize([photo], catalog=[catalog], draw=drawn)
    tell(f"Open {drawn / photo.name} to see the result.")
