"""`make bench`: the whole Kafka pipeline on two cores, servers included. It needs `tests` on the path, for those."""

import argparse
import math
import os
import statistics
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from caller import timed, wait_until
from columns import print_columns
from footage import Take, film
from kafka_cluster import Cluster, cluster
from steady import SteadyShelf

from shelfsight.core.errors import NotFoundError
from shelfsight.core.ports import Kind
from shelfsight.simulator.views import save_pack_shots
from shelfsight.v1.shelf_pb2 import QUALITY_OK

_SEED, _FACINGS = 71, 150
_FRAMES_A_CAMERA = 48
"""A day's, unless that would leave too few cameras to keep every stage busy."""
_UNDER_WAY = 4
_LABELLED_CAMERAS = 2
_IDLE_S = 4
_MEMORY_READINGS = 4
_LEAST_NAMED = 0.8
"""Of a frame's products. With fewer, some stage has not done its work, and the time would mean nothing."""


@dataclass
class Run:
    """`megabytes` is by the number of frames that were done."""

    seconds: float = 0
    latencies_s: list[float] = field(default_factory=list)
    frame_ids: list[str] = field(default_factory=list)
    megabytes: dict[int, dict[str, float]] = field(default_factory=dict)


def warm_up(running: Cluster, firsts: Sequence[Take], products: int) -> None:
    """Waits for the catalogue, shows each camera's first frame, and labels some."""
    index = running.system.index(running.system.library.models.bundles().active.embedder)
    wait_until(lambda: len(index.newest("default", Kind.MEAN, products).product_ids) == products, "the catalogue")
    frame_ids = [running.caller.show(take) for take in firsts]
    for take, frame_id in zip(firsts[:_LABELLED_CAMERAS], frame_ids, strict=False):
        running.caller.label(take, frame_id)


def stream(running: Cluster, takes: Sequence[Take]) -> Run:
    run, began_s = Run(megabytes={0: running.megabytes()}), time.perf_counter()
    for done, (frame_id, latency_s) in enumerate(_as_finished(running, takes), 1):
        run.frame_ids.append(frame_id)
        run.latencies_s.append(latency_s)
        run.seconds = time.perf_counter() - began_s
        if done % math.ceil(len(takes) / _MEMORY_READINGS) == 0 or done == len(takes):
            run.megabytes[done] = running.megabytes()
    return run


def _as_finished(running: Cluster, takes: Sequence[Take]) -> Iterator[tuple[str, float]]:
    """Uploads a frame whenever the oldest one under way has its result stored, which is the last step of all."""
    waiting, under_way = deque(takes), deque[tuple[Take, float, str]]()
    while waiting or under_way:
        while waiting and len(under_way) < _UNDER_WAY:
            under_way.append((waiting[0], time.perf_counter(), running.caller.upload(waiting.popleft())))
        take, sent_s, frame_id = under_way.popleft()
        wait_until(partial(_has_result, running, take, frame_id), f"the result of {take.path.name}")
        yield frame_id, time.perf_counter() - sent_s


def _has_result(running: Cluster, take: Take, frame_id: str) -> bool:
    try:
        running.system.query.results.get(take.camera, frame_id)
    except NotFoundError:
        return False
    return True


def named_share(running: Cluster, takes: Sequence[Take], frame_ids: Sequence[str]) -> float:
    """Ends the benchmark unless every frame was really recognised."""
    if letters := running.system.library.dead_letters.all():
        sys.exit(f"{len(letters)} dead letters, such as: {letters[0].reason}")
    right = 0
    for take, frame_id in zip(takes, frame_ids, strict=True):
        frame = running.system.query.results.get(take.camera, frame_id).frame
        right += (own := take.named_rightly(frame))
        if frame.quality != QUALITY_OK or frame.late or own < _LEAST_NAMED * len(take.boxes):
            sys.exit(f"{take.path.name} was not recognised in full: {own} of {len(take.boxes)} products are right.")
    return right / sum(len(take.boxes) for take in takes)


def measure(running: Cluster, takes: Sequence[Take], spares: Sequence[Take], title: str) -> None:
    at_start = running.cpu_s()
    run = stream(running, takes)
    at_end = running.cpu_s()
    alone_s = statistics.median(timed(partial(running.caller.show, take)) for take in spares)
    share, before_idle = named_share(running, takes, run.frame_ids), running.cpu_s()
    time.sleep(_IDLE_S)
    after_idle = running.cpu_s()
    summary = {
        "Kafka pipeline": title,
        "Frames, all checked": f"{len(takes):,}",
        "Products in a frame": f"{statistics.mean(len(take.boxes) for take in takes):.0f}",
        "Named rightly": f"{share:.1%}",
        "Frames a second": f"{len(takes) / run.seconds:.2f}",
        f"Upload to result with {_UNDER_WAY} under way, median": f"{statistics.median(run.latencies_s):.2f} s",
        "The same, slowest": f"{max(run.latencies_s):.2f} s",
        "Upload to shelf state with nothing else under way": f"{alone_s:.2f} s",
    }
    print_columns([summary])
    busy = {name: 1000 * (at_end[name] - at_start[name]) / len(takes) for name in at_end}
    idle = {name: 1000 * (after_idle[name] - before_idle[name]) / _IDLE_S for name in at_end}
    memory = [_column(f"MB after {done:,} frames", own) for done, own in run.megabytes.items()]
    print_columns([_column("CPU, ms a frame", busy), _column("Idle CPU, ms a second", idle), *memory])


def _column(heading: str, values: Mapping[str, float]) -> dict[str, str]:
    rows = {**values, "In all": sum(values.values())}
    return {"Process": heading} | {name: f"{value:,.0f}" for name, value in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=96, help="how many to time")
    parser.add_argument("--size", type=int, nargs=2, default=(3840, 2160), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--triton", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    cameras, (width, height) = max(_UNDER_WAY, math.ceil(options.frames / _FRAMES_A_CAMERA)), options.size
    shelf = SteadyShelf(_SEED, (width, height), _FACINGS)
    with TemporaryDirectory() as name:
        folder = Path(name)
        save_pack_shots(shelf.products, folder / "catalog")
        takes = film(shelf, folder / "frames", cameras, math.ceil(options.frames / cameras) + 2)
        firsts, rest = takes[:cameras], takes[cameras:]
        with cluster(folder / "cluster", folder / "catalog", triton=options.triton) as running:
            warm_up(running, firsts, len(shelf.products))
            title = f"{cameras} cameras of {width} x {height}, {'with' if options.triton else 'without'} Triton"
            measure(running, rest[: options.frames], rest[options.frames :][:8], title)


if __name__ == "__main__":
    main()
