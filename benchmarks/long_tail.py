"""`make bench-long-tail`: the figures in docs/long-tail.md. The last line is JSON, unless --table leaves CIFAR out."""

import argparse
import io
import json
import os
import sys
import time
from contextlib import redirect_stderr
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

from long_tail_sets import CIFAR
from long_tail_tables import HEADLINE, Table, full_tables, short_table

from shelfsight.core.errors import InputError

_NEEDS = f"Set SHELFSIGHT_DATA to a folder with {CIFAR}, trashnet and grocerystore; docs/long-tail.md describes them."


def run_table(name: str, table: Table, data: Path, scratch: Path, results: Path) -> dict[str, float]:
    """Prints a row for each strategy, and returns their balanced accuracies. Runs in `results` are not repeated."""
    saved = [json.loads(line) for line in results.read_text().splitlines()] if results.exists() else []
    print(f"\n{name}: {table.runs.schedule}; seeds: {table.seeds}")
    print(f"{'':60}{'balanced':>9}{'spread':>8}{'head':>7}{'tail':>7}", flush=True)
    balanced = {}
    for strategy in table.strategies:
        runs: list[dict[str, Any]] = []
        for seed in range(table.seeds):
            key = {"table": name, "schedule": table.runs.schedule, "strategy": strategy, "seed": seed}
            if (run := next((run for run in saved if key.items() <= run.items()), None)) is None:
                began = time.monotonic()
                with redirect_stderr(io.StringIO()):
                    run = key | table.runs.run(data, scratch, strategy, seed)
                with results.open("a") as file:
                    print(json.dumps(run | {"seconds": round(time.monotonic() - began)}), file=file)
            runs.append(run)
        balanced[strategy] = fmean(run["balanced"] for run in runs)
        print(_row(strategy, runs), flush=True)
    return balanced


def _row(strategy: str, runs: list[dict[str, Any]]) -> str:
    means = {key: 100 * fmean(run[key] for run in runs) for key in ("balanced", "head", "tail")}
    spread = f"{100 * stdev(run['balanced'] for run in runs):.1f}" if len(runs) > 1 else ""
    row = f"{strategy:60}{means['balanced']:9.1f}{spread:>8}{means['head']:7.1f}{means['tail']:7.1f}"
    if "without_mapper" in runs[0]:
        row += f"  without the mapper {100 * fmean(run['without_mapper'] for run in runs):.1f}"
    if "interval_sizes" in runs[0]:
        row += f"\n  largest class by interval {runs[0]['interval_sizes']}, "
        row += f"{runs[0]['same_interval']:.0%} in the same one in another batch"
    return row


def main() -> None:
    tables = full_tables()
    parser = argparse.ArgumentParser(description="Compare ways to train on long-tailed classes.")
    parser.add_argument("--full", action="store_true", help="every table, which takes about two hours on one core")
    parser.add_argument("--table", action="append", choices=tables, help="only this table of the full run")
    parser.add_argument("--results", type=Path, help="keep each run in this file, and skip the runs already there")
    arguments = parser.parse_args()
    data = Path(os.environ.get("SHELFSIGHT_DATA", ""))
    if not (data / CIFAR).is_file():
        sys.exit(_NEEDS)
    if arguments.table:
        tables = {name: tables[name] for name in arguments.table}
    elif not arguments.full:
        tables = {"cifar": short_table()}

    with TemporaryDirectory() as folder:
        results = arguments.results or Path(folder, "results.jsonl")
        try:
            balanced = {name: run_table(name, table, data, Path(folder), results) for name, table in tables.items()}
        except InputError as error:
            sys.exit(f"{error}\n{_NEEDS}")
    if "cifar" in balanced:
        print(json.dumps({key: round(balanced["cifar"][strategy], 4) for key, strategy in HEADLINE.items()}))


if __name__ == "__main__":
    main()
