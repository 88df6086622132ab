"""A store's finished day as one file, so that a month's figures read thirty files and not thousands.

It is a cache of the shelves' hourly files. A frame that changes one of those leaves it empty. Whoever merges it again
first leaves a claim in its place, and writes only if no frame has emptied that meanwhile.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from uuid import uuid4

import pyarrow as pa

from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock
from shelfsight.core.updates import read_bytes
from shelfsight.query.figures.hours import daily_totals
from shelfsight.query.history import date_of
from shelfsight.query.parquet import from_parquet, to_parquet
from shelfsight.v1.records_pb2 import Store

_FOLDER = "history/merged"
_CLAIM_BYTES = 16
_DAILY, _HOURLY = 0, 1
_READERS = 8
_OPEN_FILES_KEPT = 512
"""Of today, parsed: at most about 100 MB. The page reads a store's files once for each step of time."""


class MergedDays:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._clock = clock
        self._parse_once = lru_cache(_OPEN_FILES_KEPT)(from_parquet)

    def outdate(self, store_id: str, date: str) -> None:
        """Call it after writing an hourly file. All but a day's first frame and late ones find nothing to do."""
        while (stored := self._blobs.get(key := _key(store_id, date))) is None or stored.value:
            if self._blobs.swap(key, b"", stored.version if stored else None):
                return

    def outdated(self) -> Iterator[tuple[str, str]]:
        """The store and date of each finished day that waits to be merged."""
        today = date_of(self._clock())
        for file in self._blobs.describe(_FOLDER):
            store_id, _, date = file.key.removeprefix(f"{_FOLDER}/").removesuffix(".parquet").rpartition("/")
            if file.size <= _CLAIM_BYTES and date < today:
                yield store_id, date

    def read(self, store_id: str, store: Store, date: str, suffices: Callable[[pa.Table], bool]) -> pa.Table | None:
        """The daily totals if those suffice, and otherwise the hourly ones. None for a day without frames."""
        stored = self._blobs.get(_key(store_id, date))
        if stored and len(stored.value) > _CLAIM_BYTES:
            daily = from_parquet(stored.value, _DAILY)
            return daily if suffices(daily) else from_parquet(stored.value, _HOURLY)
        if date < date_of(self._clock()):
            return self.merge(store_id, store, date)
        return self._hourly(store_id, date, self._parse_once)

    def merge(self, store_id: str, store: Store, date: str) -> pa.Table | None:
        """Returns the hourly totals."""
        key = _key(store_id, date)
        stored = self._blobs.get(key)
        if not stored and not self._files(store_id, date):
            return None
        if not stored or not stored.value:
            self._blobs.swap(key, uuid4().bytes, stored.version if stored else None)
        claim, hourly = self._blobs.get(key), self._hourly(store_id, date)
        if hourly is not None and claim and len(claim.value) == _CLAIM_BYTES:
            parts = daily_totals(store, hourly), hourly.append_column("last_hour", hourly["hour"])
            self._blobs.swap(key, to_parquet(*parts), claim.version)
        return hourly

    def _files(self, store_id: str, date: str) -> list[str]:
        return self._blobs.keys(f"history/hourly/{store_id}/{date}")

    def _hourly(self, store_id: str, date: str, parse: Callable[[bytes], pa.Table] = from_parquet) -> pa.Table | None:
        with ThreadPoolExecutor(_READERS) as readers:
            tables = list(readers.map(lambda key: parse(read_bytes(self._blobs, key)), self._files(store_id, date)))
        return pa.concat_tables(tables).combine_chunks() if tables else None


def _key(store_id: str, date: str) -> str:
    return f"{_FOLDER}/{store_id}/{date}.parquet"
