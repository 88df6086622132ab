"""Tallies and hourly totals in the blob store, as Parquet files by store, UTC day and shelf."""

from collections.abc import Iterator

import pyarrow as pa

from shelfsight.core.names import Address, digest
from shelfsight.core.ports import Blobs
from shelfsight.core.times import DAY_MS, MINUTE_MS, Clock
from shelfsight.core.updates import read_bytes
from shelfsight.query.figures.hours import hourly_totals, milliseconds, tallies_table
from shelfsight.query.figures.tallies import Tallies
from shelfsight.query.history import date_of
from shelfsight.query.parquet import from_parquet, to_parquet
from shelfsight.v1.records_pb2 import Store

_SETTLED_MS = 2 * MINUTE_MS
"""A file written since may be written again within the precision of its time, and would look unchanged."""


class Totals:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._clock = clock

    def record(self, store: Store, shelf: Address, camera: str, at_ms: int, tallies: Tallies) -> None:
        """A frame that is already there stays as it was first recorded, and a late one takes its exact place."""
        name = f"{shelf.store_id}/{date_of(at_ms)}/{shelf.name}.parquet"
        while True:
            stored = self._blobs.get(f"history/tallies/{name}")
            earlier = [from_parquet(stored.value)] if stored else []
            if earlier and at_ms in milliseconds(earlier[0]["at"]):
                day = earlier[0]
                break
            # In this order a count that does not change is one run, which Parquet stores once.
            day = pa.concat_tables([*earlier, tallies_table(camera, at_ms, tallies)])
            day = day.sort_by([("product_id", "ascending"), ("at", "ascending")])
            if self._blobs.swap(f"history/tallies/{name}", to_parquet(day), stored.version if stored else None):
                break
        self._blobs.put(f"history/hourly/{name}", to_parquet(hourly_totals(store, shelf.name, day)))

    def days(self, store_id: str, start_ms: int, end_ms: int) -> Iterator[pa.Table]:
        """The store's hourly totals, for each UTC day that reaches into the period and has any."""
        for midnight in range(start_ms // DAY_MS * DAY_MS, end_ms, DAY_MS):
            if (table := self._day(f"{store_id}/{date_of(midnight)}")) is not None:
                yield table

    def _day(self, name: str) -> pa.Table | None:
        """A store has a file for each shelf. They are merged once, and again only if a late frame changes one."""
        files = sorted(self._blobs.describe(f"history/hourly/{name}"), key=lambda file: file.key)
        if not files:
            return None
        key, sources = f"history/merged/{name}.parquet", {b"sources": digest(repr(files)).encode()}
        if (stored := self._blobs.get(key)) and (merged := from_parquet(stored.value)).schema.metadata == sources:
            return merged.replace_schema_metadata()
        table = pa.concat_tables(from_parquet(read_bytes(self._blobs, file.key)) for file in files).combine_chunks()
        if len(files) > 1 and max(file.modified_ms for file in files) < self._clock() - _SETTLED_MS:
            self._blobs.put(key, to_parquet(table.replace_schema_metadata(sources)))
        return table
