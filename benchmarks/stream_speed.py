"""`make bench`: the six stages in one process, and their records, through the command line, gRPC and the page."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from caller import SHELFSIGHT, Caller, timed, wait_until
from columns import print_columns
from footage import Take, film, write_dataset
from page_requests import time_page
from record_commands import time_records
from steady import SteadyShelf

from shelfsight.simulator.views import save_pack_shots
from shelfsight.v1.query_pb2 import RecognizeRequest

_SEED = 72
_UPLOADS = 3


@dataclass(frozen=True)
class Case:
    """`frames` are replayed, and `listed` products are in the catalogue's sheet."""

    name: str
    size: tuple[int, int]
    facings: int
    families: int
    frames: int
    listed: int


_CASES = (
    Case("720p", (1280, 720), 40, 10, 12, 100),
    Case("4K", (3840, 2160), 150, 30, 12, 2000),
    Case("4K, crowded", (3840, 2160), 2000, 40, 3, 20_000),
)


def time_replay(folder: Path, frames: int, *options: str | Path) -> tuple[float, float]:
    """Seconds to the first frame's line, and for each frame after it."""
    command = [SHELFSIGHT, "replay", folder / "frames", "--catalog", folder / "catalog", "--json", *options]
    began_s = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines = [(time.perf_counter(), line) for line in process.stdout]
    if process.returncode or [json.loads(line)["quality"] for _, line in lines] != ["ok"] * frames:
        raise SystemExit("shelfsight replay did not recognise every frame")
    return lines[0][0] - began_s, (lines[-1][0] - lines[0][0]) / (frames - 1)


@contextmanager
def serving(data: Path) -> Iterator[list[str]]:
    """Yields the addresses of gRPC and of the page."""
    log, env = data.with_suffix(".log"), dict.fromkeys(("SHELFSIGHT_LISTEN", "SHELFSIGHT_WEB__LISTEN"), "127.0.0.1:0")
    with (
        log.open("w") as stream,
        subprocess.Popen([SHELFSIGHT, "run", "--data-dir", data], stderr=stream, env=os.environ | env) as process,
    ):
        try:
            wait_until(lambda: "the page is at" in log.read_text() or process.poll() is not None, "shelfsight run")
            if process.poll() is not None:
                raise SystemExit(log.read_text())
            yield re.findall(r"127\.0\.0\.1:\d+", log.read_text())
        finally:
            process.terminate()


def time_service(data: Path, takes: Sequence[Take]) -> dict[str, float]:
    began_s = time.perf_counter()
    with serving(data) as (address, page):
        seconds, caller = {"`run`: until it serves": time.perf_counter() - began_s}, Caller(address, address)
        uploads = [(timed(partial(caller.show, take)), caller.shelf(take.camera).frame_id) for take in takes]
        seconds["gRPC: upload to shelf state"] = statistics.median(own for own, _ in uploads)
        seconds["gRPC: labelling to shelf state"] = timed(partial(caller.label, takes[-2], uploads[-2][1]))
        requests = (RecognizeRequest(store="store", photo=take.path.read_bytes()) for take in takes[:2])
        seconds["gRPC: `Recognize`"] = min(timed(partial(caller.query.Recognize, request)) for request in requests)
        return seconds | time_page(f"http://{page}", takes[-1].camera.partition("/")[2], uploads[-1][1])


def measure(case: Case, folder: Path) -> dict[str, str]:
    shelf, data = SteadyShelf(_SEED, case.size, case.facings, case.families), folder / "data"
    save_pack_shots(shelf.products, folder / "catalog")
    takes = film(shelf, folder / "frames", 1, case.frames + _UPLOADS)
    write_dataset(takes[: case.frames], folder / "labels")
    # Out of the folder that is replayed.
    later = [replace(take, path=take.path.rename(folder / take.path.name)) for take in takes[case.frames :]]

    first_s, scratch_s = time_replay(folder, case.frames)
    seconds = {"`replay`: first frame, from the start": first_s, "`replay`: each further frame": scratch_s}
    seconds["The same, with `--data-dir`"] = time_replay(folder, case.frames, "--data-dir", data)[1]
    seconds |= time_service(data, later) | time_records(folder, data, takes[0].camera, case.listed)
    sizes = {
        "Products in a frame": len(takes[0].boxes),
        "Frames, and labelled photos": case.frames,
        "Pack shots": len(shelf.products),
        "Rows in the catalogue's sheet": case.listed,
    }
    return (
        {"Seconds": case.name}
        | {name: f"{size:,}" for name, size in sizes.items()}
        | {name: f"{own:.{3 if own < 0.1 else 2}f}" for name, own in seconds.items()}
    )


def main() -> None:
    columns = []
    for case in _CASES:
        with TemporaryDirectory() as folder:
            columns.append(measure(case, Path(folder)))
    print_columns(columns)


if __name__ == "__main__":
    main()
