"""The processor time that a month's figures take, for one large store."""

import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from shelfsight.app.system import System
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, HOUR_MS, system_clock, to_timestamp
from shelfsight.query.figures.hours import hourly_totals, tallies_table
from shelfsight.query.figures.tallies import NAMELESS
from shelfsight.query.history import date_of
from shelfsight.query.parquet import to_parquet
from shelfsight.query.service import Query
from shelfsight.v1.figures_pb2 import GROUPING_DAY, GROUPING_PRODUCT, GROUPING_STORE, FigureQuery
from shelfsight.v1.records_pb2 import Store
from shelfsight.v1.review_pb2 import Review

_SHELVES, _PRODUCTS, _DAYS, _FRAMES = 100, 50, 30, 28
_FIRST_MS = 20_000 * DAY_MS


def fill(system: System) -> None:
    """Only the hourly totals, which are all that figures read."""
    for shelf in range(_SHELVES):
        stocked = Counter(present=1, facings=3, width=1200, right=3)
        tallies = {NAMELESS: Counter(watched=1)} | {f"{shelf}-{number}": stocked for number in range(_PRODUCTS)}
        name, times = f"cam{shelf}", [_FIRST_MS + 8 * HOUR_MS + frame * HOUR_MS // 2 for frame in range(_FRAMES)]
        totals = hourly_totals(Store(), name, pa.concat_tables(tallies_table(name, at_ms, tallies) for at_ms in times))
        for day in range(_DAYS):
            hours = pc.add(totals["hour"], pa.scalar(day * DAY_MS, pa.duration("ms")))
            key = f"history/hourly/default/big/{date_of(_FIRST_MS + day * DAY_MS)}/{name}.parquet"
            system.blobs.put(key, to_parquet(totals.set_column(2, "hour", hours)))
        review = Review(shelf=f"default/big/{name}", camera=f"default/big/{name}", first_frame_ms=_FIRST_MS)
        review.captured_at.CopyFrom(to_timestamp(_FIRST_MS + _DAYS * DAY_MS))
        system.state.swap(f"reviews/{review.shelf}", review.SerializeToString(), None)


def main() -> None:
    with TemporaryDirectory() as folder:
        system = System(Settings(data_dir=Path(folder)), lambda: system_clock() + DAY_MS, scratch=True)
        query = Query(system.state, system.blobs, system.library, system.clock)
        fill(system)
        print(f"{_SHELVES} shelves of {_PRODUCTS} products, {_DAYS} days")
        for name, grouping in (("store", GROUPING_STORE), ("day", GROUPING_DAY), ("product", GROUPING_PRODUCT)):
            seconds = []
            for _ in range(4):
                began = time.process_time()
                query.figures.rows(FigureQuery(group_by=[grouping]))
                seconds.append(time.process_time() - began)
            print(f"by {name:8} first {seconds[0] * 1000:6.0f} ms, then {median(seconds[1:]) * 1000:6.0f} ms")


if __name__ == "__main__":
    main()
