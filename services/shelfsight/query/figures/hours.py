"""One shelf's day of tallies, and its hourly totals."""

import numpy as np
import pyarrow as pa

from shelfsight.core.arrays import Array
from shelfsight.core.times import DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS
from shelfsight.query.figures.tallies import LASTING, MOMENTARY, Tallies
from shelfsight.query.parquet import TIME
from shelfsight.records.stores import local_times, open_time_ms
from shelfsight.v1.records_pb2 import Store

REACH_MS = 45 * MINUTE_MS
"""A frame speaks for the time that is nearer to it than to another frame, up to this far each way."""
AMOUNTS = (*(f"{name}_s" for name in LASTING), *MOMENTARY)
_COUNTS = (*LASTING, *MOMENTARY)


def tallies_table(camera: str, at_ms: int, tallies: Tallies) -> pa.Table:
    columns = {
        "at": pa.array([at_ms] * len(tallies), TIME),
        "camera": [camera] * len(tallies),
        "product_id": list(tallies),
    }
    return pa.table(columns | {name: pa.array([one[name] for one in tallies.values()], pa.int64()) for name in _COUNTS})


def hourly_totals(store: Store, shelf: str, day: pa.Table) -> pa.Table:
    """A row for each camera, hour and product that has anything to count. Hours begin on the store's own clock."""
    times, frame_of = np.unique(milliseconds(day["at"]), return_inverse=True)
    midnight = times[0] // DAY_MS * DAY_MS
    edges = hour_starts(store, midnight, midnight + DAY_MS + HOUR_MS)
    seconds = _seconds_by_hour(store, times, np.clip(edges, midnight, midnight + DAY_MS))
    moments = (edges[:-1, None] <= times) & (times < edges[1:, None])

    keys = list(zip(day["camera"].to_pylist(), day["product_id"].to_pylist(), strict=True))
    groups = {key: number for number, key in enumerate(sorted(set(keys)))}
    counts = np.zeros((len(_COUNTS), len(times), len(groups)))
    counts[:, frame_of, [groups[key] for key in keys]] = [day[name].to_numpy() for name in _COUNTS]
    amounts = np.concatenate([seconds @ counts[: len(LASTING)], moments @ counts[len(LASTING) :]])
    hours, kept = np.nonzero(amounts.any(0))
    cameras, product_ids = (pa.array(column).take(kept) for column in zip(*groups, strict=True))
    columns = {"shelf": pa.repeat(shelf, len(kept)), "camera": cameras, "hour": pa.array(edges[hours], TIME)}
    return pa.table(columns | {"product_id": product_ids} | dict(zip(AMOUNTS, amounts[:, hours, kept], strict=True)))


def daily_totals(store: Store, hourly: pa.Table) -> pa.Table:
    """Hourly totals added up within each of the store's own days. A row runs from its `hour` to its `last_hour`."""
    days = hourly.append_column("day", pa.array(local_times(store, milliseconds(hourly["hour"])) // DAY_MS))
    sums = [("hour", "min"), ("hour", "max"), *((name, "sum") for name in AMOUNTS)]
    daily = days.group_by(["shelf", "camera", "product_id", "day"], use_threads=False).aggregate(sums)
    names = {"hour_min": "hour", "hour_max": "last_hour"} | {f"{name}_sum": name for name in AMOUNTS}
    return daily.rename_columns(names).select([*hourly.column_names, "last_hour"])


def hour_starts(store: Store, start_ms: int, end_ms: int) -> Array:
    """From the hour that holds `start_ms`. In some zones they are not UTC's."""
    past_the_hour = local_times(store, np.array([start_ms]))[0] % HOUR_MS
    return np.arange(start_ms - past_the_hour, end_ms, HOUR_MS, dtype=np.int64)


def milliseconds(column: pa.ChunkedArray) -> Array:
    return np.asarray(column.cast(pa.int64()).to_numpy())


def _seconds_by_hour(store: Store, times: Array, edges: Array) -> Array:
    """Hours by frames, of opening time. A frame of the closed store, which may be dark, speaks for none of it."""
    is_open = np.diff(open_time_ms(store, np.stack([times, times + 1])), axis=0)[0] > 0
    own, seconds = times[is_open], np.zeros((len(edges) - 1, len(times)))
    if len(own):
        halfway = (own[1:] + own[:-1]) // 2
        starts = np.maximum(own - REACH_MS, np.append(edges[0], halfway))
        ends = np.minimum(own + REACH_MS, np.append(halfway, edges[-1]))
        clipped = np.clip(np.stack([starts, ends])[:, None], edges[:-1, None], edges[1:, None])
        seconds[:, is_open] = np.diff(open_time_ms(store, clipped), axis=0)[0] / SECOND_MS
    return seconds
