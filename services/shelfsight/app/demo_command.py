"""`shelfsight demo`."""

import shutil
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.options import settings_from
from shelfsight.app.problems import log_to_stderr, reporting, tell
from shelfsight.app.replay_command import replay
from shelfsight.core.errors import InputError

if TYPE_CHECKING:
    from shelfsight.app.system import System

_MARKER = ".shelfsight-demo"
_PARTS = ("frames", "catalog", "labels", "data", "drawn")


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path(
        "shelfsight-demo"
    ),
    days: Annotated[float, typer.Option(min=0.05, max=60, help="How long the store trades.")] = 1.5,
    cameras: Annotated[int, typer.Option(min=1, max=50)] = 2,
    seed: Annotated[int, typer.Option(help="Each gives another store.")] = 9,
    serve: Annotated[
        bool | None,
        typer.Option(help="Then open its page, and serve it until Ctrl+C.", show_default="only in a terminal"),
    ] = None,
) -> None:
    """Simulate a store, run its frames through all six stages, and open its page."""
    from shelfsight.app.demo_store import STORE, describe_store
    from shelfsight.app.pipeline import locked
    from shelfsight.simulator.recording import LABEL_DELAY_HOURS, record_store
    from shelfsight.simulator.store import SimulatedStore, StorePlan, Trade

    with reporting():
        if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
            raise InputError(out, "holds other files, which the demo might replace; choose an empty folder with --out")
        with locked(out / "data"):
            (out / _MARKER).touch()
            for part in _PARTS:
                shutil.rmtree(out / part, ignore_errors=True)
        tell(f"Simulating {days:g} days of a store in {out}")
        busy = Trade(sales=2.5, strays=0.1, passers_by=3)
        plan = StorePlan(seed, days, cameras, (1400, 900), width_cm=190, families=12, harshness=0.3, trade=busy)
        store = SimulatedStore(plan)
        recording = record_store(store, out, STORE)
        describe_store(_system(out / "data"), store.products, recording)
    data, drawn = out / "data", out / "drawn"
    tell(
        f"Running: shelfsight replay {recording.frames} --catalog {recording.catalog} --labels {recording.labels} "
        f"--label-delay {LABEL_DELAY_HOURS} --draw {drawn} --data-dir {data}"
    )
    replay(
        recording.frames,
        catalog=[recording.catalog],
        labels=[recording.labels],
        label_delay=LABEL_DELAY_HOURS,
        draw=drawn,
        data_dir=data,
    )
    tell(f"To serve its page and gRPC: shelfsight run --data-dir {data}")
    if serve or (serve is None and sys.stdin.isatty() and sys.stdout.isatty()):
        _serve(data)


def _serve(data: Path) -> None:
    from shelfsight.app.services import Service
    from shelfsight.app.serving import serve

    def open_page(address: str) -> None:
        tell("Opening the page. Press Ctrl+C to stop. The next demo erases whatever you add to this one.")
        # A browser that runs in the terminal would not return until it is closed.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    log_to_stderr()
    with reporting():
        serve(_system(data), list(Service), open_page)


def _system(data: Path) -> "System":
    """With none of the configured servers, sources or webhooks: the demo must not touch a live installation."""
    from shelfsight.app.system import System
    from shelfsight.core.settings import Settings

    own = settings_from(None, data)
    kept = ("data_dir", "listen", "access", "web", "models", "naming", "realgram")
    return System(Settings.model_construct(**{name: getattr(own, name) for name in kept}))
