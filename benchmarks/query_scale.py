"""`make bench`: start-up, memory and query times of `shelfsight run` at 200 and 2,000 cameras, and storage.

The history is copied from one synthetic camera's day, as `synthetic_chain.py` says. No frames arrive meanwhile.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, product
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import grpc
import httpx
import psutil
from columns import print_columns
from synthetic_camera import FRAMES_A_DAY
from synthetic_chain import CAMERAS, DAYS, STORES, Chain

from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.query.history import date_of
from shelfsight.simulator.showcase import render_showcase
from shelfsight.v1 import query_pb2, store_pb2
from shelfsight.v1.figures_pb2 import GROUPING_DAY, GROUPING_PRODUCT, FigureQuery, Grouping
from shelfsight.v1.query_pb2_grpc import QueryServiceStub
from shelfsight.v1.store_pb2_grpc import StoreServiceStub

_STORE_COUNTS = 2, 20
_SHELF_READS, _REPEATS = 2000, 3


@contextmanager
def serving(folder: Path) -> Iterator[tuple[psutil.Process, str, str]]:
    """With its gRPC address and its page's."""
    command = [str(Path(sys.executable).with_name("shelfsight")), "run", "--data-dir", str(folder)]
    env = os.environ | {"SHELFSIGHT_LISTEN": "127.0.0.1:0", "SHELFSIGHT_WEB__LISTEN": "127.0.0.1:0"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            assert process.stderr
            addresses = (found for line in process.stderr for found in re.findall(r"127\.0\.0\.1:\d+", line))
            yield psutil.Process(process.pid), next(addresses), next(addresses)
        finally:
            process.terminate()
            process.communicate()


def calls_to(channel: grpc.Channel, page: httpx.Client) -> dict[str, Callable[[], object]]:
    """Each list is asked for its first page. All cover the whole company, unless they name a store or a shelf."""
    query, store, shelf = QueryServiceStub(channel), StoreServiceStub(channel), f"{STORES[0]}/{CAMERAS[0]}"

    def month(name: str, *group_by: Grouping.ValueType) -> Callable[[], object]:
        wanted = FigureQuery(store=name, start=_days_ago(DAYS - 1), group_by=group_by)
        return lambda: store.ListFigures(store_pb2.ListFiguresRequest(query=wanted)).rows[0]

    def get(path: str, **parameters: str) -> object:
        return page.get(path, params=parameters).raise_for_status()

    def overview(name: str) -> object:
        """The requests that the screen makes as it opens."""
        get("shelves")
        return get("figures", by=";hour;store;product;brand", store=name, start=_days_ago(1), end=_days_ago(0))

    finding = query_pb2.FindProductRequest(product_id=f"{CAMERAS[-1]}-7")
    history = query_pb2.ListShelfHistoryRequest(shelf=shelf)
    return {
        "A store's 30-day availability": month(STORES[1]),
        "The same by day": month(STORES[0], GROUPING_DAY),
        "The same by product": month(STORES[0], GROUPING_PRODUCT),
        "Every store's 30-day availability": month(""),
        "`ListShelves`": partial(query.ListShelves, query_pb2.ListShelvesRequest()),
        "`ListShelfHistory`": partial(query.ListShelfHistory, history),
        "`FindProduct`": lambda: query.FindProduct(finding).shelves[0],
        "`ListOverviews`": partial(store.ListOverviews, store_pb2.ListOverviewsRequest()),
        "`ListTasks`": partial(store.ListTasks, store_pb2.ListTasksRequest()),
        "`ListFindings`": partial(store.ListFindings, store_pb2.ListFindingsRequest()),
        "The page's overview of a store": partial(overview, STORES[0]),
        "The page's overview of all": partial(overview, ""),
        "The page's closed tasks": partial(get, "tasks", closed="true"),
        "The review queue of a store": partial(get, "review/questions", store=STORES[0]),
        "The review queue of all": partial(get, "review/questions"),
    }


def measure(folder: Path, stores: int) -> dict[str, str]:
    began = time.perf_counter()
    with (
        serving(folder) as (server, api, web),
        grpc.insecure_channel(api) as channel,
        httpx.Client(base_url=f"http://{web}/api/default/", timeout=300, trust_env=False) as page,
    ):
        shelves, query = cycle(map("/".join, product(STORES[:stores], CAMERAS))), QueryServiceStub(channel)

        def read_shelf() -> object:
            return query.GetShelf(query_pb2.GetShelfRequest(shelf=next(shelves)))

        read_shelf()
        column = {
            "Cameras": f"{stores * len(CAMERAS):,}",
            "Start to first answer": f"{time.perf_counter() - began:.1f} s",
            "Memory then": f"{server.memory_info().rss / 1e6:,.0f} MB",
            "`GetShelf`, 99th percentile": f"{quantiles(_times_ms(read_shelf, _SHELF_READS), n=100)[-1]:.1f} ms",
        }
        for name, call in calls_to(channel, page).items():
            first, *later = _times_ms(call, 1 + _REPEATS)
            column[name] = f"{first:,.0f} ms, then {median(later):,.0f}"
        return column | {"Memory after all of those": f"{server.memory_info().rss / 1e6:,.0f} MB"}


def _times_ms(call: Callable[[], object], count: int) -> list[float]:
    times = []
    for _ in range(count):
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    return times


def _days_ago(days: int) -> str:
    return date_of(system_clock() - days * DAY_MS)


def main() -> None:
    with TemporaryDirectory() as name:
        chain = Chain(folder := Path(name, "data"))
        stored = chain.watch_one_camera()
        chain.fill_first_store()
        (merging_ms,) = _times_ms(chain.merge, 1)
        merged = sum(file.stat().st_size for file in folder.glob("records/history/merged/*/*/*"))
        stored["history/merged"] = merged // (DAYS * len(CAMERAS))
        photo, _ = render_showcase(41, (3840, 2160), 150, families=10).save(Path(name))
        stored["frames"] = FRAMES_A_DAY * photo.stat().st_size
        columns = []
        for stores in _STORE_COUNTS:
            chain.grow_to(stores)
            columns.append(measure(folder, stores))
    print_columns(columns)
    print(f"\nMerging a store's finished day, in the background, takes {merging_ms / DAYS:.0f} ms.")
    sizes = {f"`{kind}/`": f"{size / 1000:,.0f} kB" for kind, size in sorted(stored.items(), key=lambda one: -one[1])}
    print_columns([{"Records": f"A camera's day of {FRAMES_A_DAY} frames"} | sizes])


if __name__ == "__main__":
    main()
