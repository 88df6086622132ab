"""One shelf's day, as a Parquet table of runs of unchanged counts."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from shelfsight.query.parquet import TIME, from_parquet, to_parquet
from shelfsight.v1.shelf_pb2 import Quality, ShelfState

UNKNOWN = ""
_INTERVALS = pa.schema(
    [
        ("product_id", pa.string()),
        ("facings", pa.int32()),
        ("hidden_facings", pa.int32()),
        ("first_seen", TIME),
        ("last_seen", TIME),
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
    return to_parquet(pa.table(columns, schema=_INTERVALS.with_metadata({"frames": json.dumps(frames)})))


def read_day(data: bytes) -> Day:
    table = from_parquet(data)
    day = {at_ms: Observation(*frame) for at_ms, *frame in json.loads(table.schema.metadata[b"frames"])}
    good = _good_times(day)
    places = {at_ms: place for place, at_ms in enumerate(good)}
    for name, facings, hidden, first_ms, last_ms in _rows(table):
        for at_ms in good[places[first_ms] : places[last_ms] + 1]:
            day[at_ms].counts[name or UNKNOWN] = facings, hidden
    return day


def read_intervals(data: bytes) -> list[tuple[str | None, int, int, int, int]]:
    return _rows(from_parquet(data))


def _good_times(day: Day) -> list[int]:
    return sorted(at_ms for at_ms, observation in day.items() if observation.quality == "ok")


def _rows(table: pa.Table) -> list[tuple[str | None, int, int, int, int]]:
    columns = (column.cast(pa.int64()) if column.type == TIME else column for column in table.columns)
    return list(zip(*(column.to_pylist() for column in columns), strict=True))
