"""Shelf history in the blob store: a Parquet file for each shelf and UTC day."""

from collections.abc import Iterator

from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_datetime, to_ms, to_timestamp
from shelfsight.core.updates import read_bytes
from shelfsight.query.days import Observation, read_day, read_intervals, write_day
from shelfsight.v1.shelf_pb2 import Interval, ShelfState


class History:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def record(self, state: ShelfState, *, store_open: bool) -> None:
        """A frame that is already there stays as it was first recorded."""
        at_ms = to_ms(state.captured_at)
        key = f"history/intervals/{state.shelf}/{date_of(at_ms)}.parquet"
        while True:
            stored = self._blobs.get(key)
            day = read_day(stored.value) if stored else {}
            if at_ms in day:
                break
            day[at_ms] = Observation.of(state, store_open=store_open)
            if self._blobs.swap(key, write_day(day), stored.version if stored else None):
                break

    def intervals(self, shelf: str, start_ms: int, end_ms: int) -> Iterator[Interval]:
        """Those that reach into the period, by their first frame and then by product."""
        folder = f"history/intervals/{shelf}"
        for key in self._blobs.keys(folder):
            if date_of(start_ms) <= key.removeprefix(f"{folder}/").removesuffix(".parquet") <= date_of(end_ms):
                for product_id, facings, hidden, first_ms, last_ms in read_intervals(read_bytes(self._blobs, key)):
                    if last_ms >= start_ms and first_ms < end_ms:
                        yield Interval(
                            product_id=product_id,
                            facings=facings,
                            hidden_facings=hidden,
                            first_seen=to_timestamp(first_ms),
                            last_seen=to_timestamp(last_ms),
                        )


def date_of(at_ms: int) -> str:
    return to_datetime(at_ms).date().isoformat()
