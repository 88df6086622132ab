"""`shelfsight demo`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.problems import reporting, tell
from shelfsight.app.replay_command import replay
from shelfsight.core.errors import InputError

_MARKER = ".shelfsight-demo"
_PARTS = ("frames", "catalog", "labels", "data", "drawn")


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path(
        "shelfsight-demo"
    ),
    days: Annotated[float, typer.Option(min=0.05, max=60, help="How long the store trades.")] = 1.5,
    cameras: Annotated[int, typer.Option(min=1, max=50)] = 2,
    seed: Annotated[int, typer.Option(help="Each gives another store.")] = 9,
) -> None:
    """Simulate a store, and run its frames through all six stages."""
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
        recording = record_store(SimulatedStore(plan), out, "demo")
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
    tell(f"To query it over gRPC: shelfsight run --data-dir {data}")
