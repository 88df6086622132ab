"""One shelf's day, as runs of unchanged counts and as hourly totals. Both are Parquet tables."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from shelfsight.core.arrays import Array
from shelfsight.core.times import DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS
from shelfsight.v1.shelf_pb2 import Quality, ShelfState

UNKNOWN = ""
_REACH_MS = 45 * MINUTE_MS
"""A frame speaks for the time that is nearer to it than to another frame, up to this far each way."""
_TIME = pa.timestamp("ms", "UTC")
_INTERVALS = pa.schema(
    [
        ("product_id", pa.string()),
        ("facings", pa.int32()),
        ("hidden_facings", pa.int32()),
        ("first_seen", _TIME),
        ("last_seen", _TIME),
    ]
)


@dataclass(frozen=True)
class Observation:
    """`counts` gives each product's facings, and how many of them were hidden. A frame that is not OK has none."""

    frame_id: str
    quality: str
    store_open: bool
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    @staticmethod
    def of(state: ShelfState, *, store_open: bool) -> "Observation":
        quality = quality_name(state.quality)
        facings = Counter(place.product_id for place in state.places if quality == "ok")
        hidden = Counter(place.product_id for place in state.places if place.hidden)
        return Observation(
            state.frame_id, quality, store_open, {name: (n, hidden[name]) for name, n in facings.items()}
        )


Day = dict[int, Observation]
"""By capture time."""


def quality_name(quality: Quality.ValueType) -> str:
    return Quality.Name(quality).removeprefix("QUALITY_").lower()


def write_day(day: Day) -> bytes:
    """The frames are listed in the file's metadata, so that a late one can be put in its exact place."""
    rows: list[list[Any]] = []
    running: dict[str, list[Any]] = {}
    for at_ms in _good_times(day):
        counts = day[at_ms].counts
        running = {name: row for name, row in running.items() if counts.get(name) == (row[1], row[2])}
        for name in sorted(counts):
            if name not in running:
                running[name] = [name or None, *counts[name], at_ms, at_ms]
                rows.append(running[name])
            running[name][4] = at_ms
    frames = [[at_ms, one.frame_id, one.quality, one.store_open] for at_ms, one in sorted(day.items())]
    columns = [[row[column] for row in rows] for column in range(len(_INTERVALS))]
    return _to_parquet(pa.table(columns, schema=_INTERVALS.with_metadata({"frames": json.dumps(frames)})))


def read_day(data: bytes) -> Day:
    table = _from_parquet(data)
    day = {at_ms: Observation(*frame) for at_ms, *frame in json.loads(table.schema.metadata[b"frames"])}
    good = _good_times(day)
    places = {at_ms: place for place, at_ms in enumerate(good)}
    for name, facings, hidden, first_ms, last_ms in _rows(table):
        for at_ms in good[places[first_ms] : places[last_ms] + 1]:
            day[at_ms].counts[name or UNKNOWN] = facings, hidden
    return day


def read_intervals(data: bytes) -> list[tuple[str | None, int, int, int, int]]:
    return _rows(_from_parquet(data))


def write_hourly_totals(day: Day) -> bytes:
    """A row for each hour and each product seen that day. Closed and unobserved time counts nowhere."""
    times = sorted(day)
    midnight = times[0] // DAY_MS * DAY_MS
    counted = [day[at_ms].quality == "ok" and day[at_ms].store_open for at_ms in times]
    seconds = _seconds_by_hour(np.array(times) - midnight) * np.array(counted)
    names = sorted({name for observation in day.values() for name in observation.counts})
    counts = np.array([[day[at_ms].counts.get(name, (0, 0)) for name in names] for at_ms in times])
    facings, hidden = counts.reshape(len(times), len(names), 2).transpose(2, 0, 1)
    hours = np.flatnonzero(seconds.sum(1))
    amounts = {
        "observed_s": np.ones_like(facings),
        "visible_s": facings > hidden,
        "hidden_s": (facings > 0) & (facings == hidden),
        "facing_s": facings,
    }
    columns = {
        "hour": pa.array(np.repeat(midnight + hours * HOUR_MS, len(names)), _TIME),
        "product_id": pa.array([name or None for name in names] * len(hours), pa.string()),
    }
    return _to_parquet(pa.table(columns | {name: (seconds[hours] @ each).ravel() for name, each in amounts.items()}))


def _seconds_by_hour(times_ms: Array) -> Array:
    """Hours by frames."""
    halfway = (times_ms[1:] + times_ms[:-1]) / 2
    starts = np.maximum(times_ms - _REACH_MS, np.append(0, halfway))
    ends = np.minimum(times_ms + _REACH_MS, np.append(halfway, DAY_MS))
    hours = np.arange(24)[:, None] * HOUR_MS
    return np.asarray(np.maximum(np.minimum(ends, hours + HOUR_MS) - np.maximum(starts, hours), 0) / SECOND_MS)


def _good_times(day: Day) -> list[int]:
    return sorted(at_ms for at_ms, observation in day.items() if observation.quality == "ok")


def _rows(table: pa.Table) -> list[tuple[str | None, int, int, int, int]]:
    columns = (column.cast(pa.int64()) if column.type == _TIME else column for column in table.columns)
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def _from_parquet(data: bytes) -> pa.Table:
    return parquet.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def _to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    parquet.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())
