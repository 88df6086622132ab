"""Tallies and hourly totals in the blob store, as Parquet files by store, UTC day and shelf."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs
from shelfsight.core.times import DAY_MS, Clock
from shelfsight.query.figures.hours import hourly_totals, milliseconds, tallies_table
from shelfsight.query.figures.merged import MergedDays
from shelfsight.query.figures.tallies import Tallies
from shelfsight.query.history import date_of
from shelfsight.query.parquet import from_parquet, to_parquet
from shelfsight.records.stores import Stores
from shelfsight.v1.records_pb2 import Store


class Totals:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._merged = MergedDays(blobs, clock)

    def record(self, store: Store, shelf: Address, camera: str, at_ms: int, tallies: Tallies) -> None:
        """A frame that is already there stays as it was first recorded, and a late one takes its exact place."""
        name = f"{shelf.store_id}/{date_of(at_ms)}/{shelf.name}.parquet"
        hourly_key, tallies_key = f"history/hourly/{name}", f"history/tallies/{name}"
        while True:
            # In this order, totals that another replica has since made from newer tallies fail the swap below.
            totals, stored = self._blobs.get(hourly_key), self._blobs.get(tallies_key)
            if totals and not stored:
                # Retention has taken the day's tallies, and this frame's alone must not replace their totals.
                return
            earlier = [from_parquet(stored.value)] if stored else []
            if earlier and at_ms in milliseconds(earlier[0]["at"]):
                day = earlier[0]
            else:
                # In this order a count that does not change is one run, which Parquet stores once.
                day = pa.concat_tables([*earlier, tallies_table(camera, at_ms, tallies)])
                day = day.sort_by([("product_id", "ascending"), ("at", "ascending")])
                if not self._blobs.swap(tallies_key, to_parquet(day), stored.version if stored else None):
                    continue
            hourly = to_parquet(hourly_totals(store, shelf.name, day))
            if self._blobs.swap(hourly_key, hourly, totals.version if totals else None):
                break
        self._merged.outdate(shelf.store_id, date_of(at_ms))

    def days(
        self, store_id: str, store: Store, start_ms: int, end_ms: int, suffices: Callable[[pa.Table], bool]
    ) -> Iterator[pa.Table]:
        """The store's totals, for each UTC day that reaches into the period and has any.

        They are hourly, unless the day's `daily_totals` are at hand and `suffices` takes them.
        """
        for midnight in range(start_ms // DAY_MS * DAY_MS, end_ms, DAY_MS):
            if (table := self._merged.read(store_id, store, date_of(midnight), suffices)) is not None:
                yield table

    def merge_finished_days(self, stores: Stores, is_stopping: Callable[[], bool] = bool) -> None:
        """Ahead of the first query, which would otherwise have to."""
        for store_id, date in self._merged.outdated():
            if is_stopping():
                return
            self._merged.merge(store_id, stores.get(store_id), date)
