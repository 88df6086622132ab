"""The commands that import, export and rebuild, each timed from its start to its exit."""

import subprocess
from pathlib import Path
from random import Random

from caller import SHELFSIGHT, timed

from shelfsight.records.sheet_cells import write_csv
from shelfsight.simulator.materials import invented_word


def time_records(folder: Path, served: Path, shelf: str, listed: int) -> dict[str, float]:
    """`served` is the data of a stopped installation, and `folder` holds `catalog` and `labels` for a new one."""
    rng, fresh, sheet, plan = Random(0), folder / "fresh", folder / "products.csv", folder / "planogram.csv"
    rows = ([f"P{number}", invented_word(rng), invented_word(rng)] for number in range(listed))
    sheet.write_bytes(write_csv(["product id", "name", "brand"], rows))

    def shelfsight(data: Path, *arguments: str | Path) -> float:
        return timed(lambda: _run(SHELFSIGHT, *arguments, "--data-dir", data))

    shelfsight(served, "planogram", "from-frame", shelf)
    seconds = {
        "`catalog import`: pack shots": shelfsight(fresh, "catalog", "import", folder / "catalog"),
        "`catalog import`: the sheet": shelfsight(fresh, "catalog", "import", sheet),
        "`catalog export`": shelfsight(fresh, "catalog", "export", folder / "catalog-out"),
        "`labels import`": shelfsight(fresh, "labels", "import", folder / "labels"),
        "`labels export`": shelfsight(fresh, "labels", "export", folder / "labels-out"),
        "`planogram export`": shelfsight(served, "planogram", "export", shelf, plan),
        "`planogram import`": shelfsight(fresh, "planogram", "import", shelf, plan),
    }
    for database in served.glob("*.sqlite*"):
        database.unlink()
    return seconds | {"`rebuild`: index and state both lost": shelfsight(served, "rebuild")}


def _run(*command: str | Path) -> None:
    if (finished := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
        raise SystemExit(finished.stderr)
