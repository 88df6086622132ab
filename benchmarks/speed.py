"""`make bench`: time and memory of recognition, through the command line and the Python API."""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

_REPEATS = 6


@dataclass(frozen=True)
class Case:
    name: str
    size: tuple[int, int]
    facings: int
    families: int


_CASES = (
    Case("720p", (1280, 720), 30, 10),
    Case("4K", (3840, 2160), 150, 10),
    Case("4K, large catalogue", (3840, 2160), 150, 320),
    Case("4K, crowded", (3840, 2160), 1000, 40),
    Case("8K, crowded", (7680, 4320), 1800, 40),
)


def render(case: Case, folder: Path) -> tuple[Path, Path, int]:
    from shelfsight.simulator.showcase import render_showcase

    showcase = render_showcase(41, case.size, case.facings, families=case.families)
    return *showcase.save(folder), len(showcase.shelf.boxes)


def time_api(photo: Path, catalog: Path) -> float:
    """Median seconds for a photo once warm, decoding included."""
    from shelfsight.app.recognizer import Recognizer

    recognizer = Recognizer(catalog)
    ends = []
    for _ in range(_REPEATS):
        recognizer.recognize(photo)
        ends.append(time.perf_counter())
    return statistics.median(later - earlier for earlier, later in pairwise(ends))


def time_command(photos: list[Path], catalog: Path) -> tuple[list[float], int, float]:
    """Seconds from the start to each answer, the products in the last one, and peak megabytes."""
    command = [Path(sys.executable).with_name("shelfsight"), "recognize", *photos, "--catalog", catalog, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        answers = [(time.perf_counter() - start, line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("shelfsight recognize failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return [seconds for seconds, _ in answers], len(json.loads(answers[-1][1])["products"]), megabytes


def main() -> None:
    print(f"Rendered shelves, {os.cpu_count()} cores. Seconds are medians.\n")
    print(f"{'':20} products  found  pack shots  first answer  warm, CLI  warm, API  peak MB")
    # A child's peak memory starts from its parent's, so everything heavy happens in a helper process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper:
        for case in _CASES:
            with TemporaryDirectory() as folder:
                photo, catalog, facings = helper.submit(render, case, Path(folder)).result()
                copies = [photo.with_stem(f"copy{number}") for number in range(_REPEATS)]
                for copy in copies:
                    copy.hardlink_to(photo)
                first = statistics.median(time_command([photo], catalog)[0][0] for _ in range(3))
                ends, found, megabytes = time_command(copies, catalog)
                warm = statistics.median(later - earlier for earlier, later in pairwise(ends))
                api = helper.submit(time_api, photo, catalog).result()
                shots = len(list(catalog.iterdir()))
            counts = f"{case.name:20} {facings:8} {found:6} {shots:11}"
            print(f"{counts} {first:13.2f} {warm:10.2f} {api:10.2f} {megabytes:8.0f}")


if __name__ == "__main__":
    main()
