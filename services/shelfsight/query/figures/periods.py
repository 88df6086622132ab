"""One store's totals over a period: by shelf, camera, product and step of time, with the time that was offline."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.acero  # Arrow would otherwise load it in the first query, and make that a third slower.
import pyarrow.compute as pc

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.core.times import DAY_MS, HOUR_MS, SECOND_MS, to_ms
from shelfsight.query.figures.hours import AMOUNTS, REACH_MS, hour_starts, milliseconds
from shelfsight.query.figures.tallies import NAMELESS
from shelfsight.query.figures.totals import Totals
from shelfsight.records.stores import local_times, open_time_ms, read_time
from shelfsight.v1.figures_pb2 import FigureQuery
from shelfsight.v1.records_pb2 import Store
from shelfsight.v1.review_pb2 import Review

PLACE = ("store", "camera", "shelf", "day", "hour")
_MOST_HOURS = 366 * 24
_BEFORE, _AFTER = -1, -2
"""The steps of hours outside the period."""
_ANY_PRODUCT = "any"
_SEEN_KEYS = {"camera": pa.string(), "shelf": pa.string(), "product_id": pa.string(), "step": pa.int64()}
_NOTHING_SEEN = pa.schema(_SEEN_KEYS | dict.fromkeys(AMOUNTS, pa.float64())).empty_table()


@dataclass(frozen=True)
class Period:
    """Both have the columns of `PLACE`. `seen` adds `product_id` and the amounts, and `offline` adds `offline_s`."""

    seen: pa.Table
    offline: pa.Table


@dataclass(frozen=True)
class Detail:
    """Unless `by_product`, every product that has a name is counted as one."""

    step_ms: int
    by_product: bool


def step_ms_of(keys: Collection[str]) -> int:
    return HOUR_MS if "hour" in keys else DAY_MS if "day" in keys else 2**47


def read_period(
    totals: Totals, store: Store, reviews: Sequence[Review], query: FigureQuery, now_ms: int, detail: Detail
) -> Period | None:
    """With no end it runs to the store's latest frame, and so the time since then is not offline."""
    address = Address.parse(reviews[0].shelf)
    latest_ms = max(to_ms(review.captured_at) for review in reviews)
    start_ms = read_time(store, query.start) if query.start else 0
    end_ms = read_time(store, query.end, ending=True) if query.end else 2**47
    if start_ms >= end_ms:
        raise InputError("start", "must be before the end")
    until_ms = min(end_ms, now_ms) if query.end else min(latest_ms, now_ms)
    start_ms = max(start_ms, min(review.first_frame_ms for review in reviews) - REACH_MS)
    end_ms = min(end_ms, max(until_ms, latest_ms + REACH_MS))
    if start_ms >= end_ms:
        return None
    edges = hour_starts(store, start_ms, end_ms + HOUR_MS)
    if detail.step_ms == HOUR_MS and len(edges) > _MOST_HOURS:
        raise InputError("group_by", "figures by the hour are limited to a year; give a start and an end")
    steps, step_of = _steps(store, edges[:-1], detail.step_ms)

    padded = np.concatenate([[_BEFORE], step_of, [_AFTER]])

    def steps_at(hours: pa.ChunkedArray) -> Array:
        return np.asarray(padded[np.searchsorted(edges, milliseconds(hours), "right")])

    def suffices(daily: pa.Table) -> bool:
        return np.array_equal(steps_at(daily["hour"]), steps_at(daily["last_hour"]))

    days = [_NOTHING_SEEN]
    for day in totals.days(address.store_id, store, int(edges[0]), int(edges[-1]), suffices):
        day = day.append_column("step", pa.array(own_steps := steps_at(day["hour"])))
        if not detail.by_product:
            named = pc.if_else(pc.equal(day["product_id"], NAMELESS), NAMELESS, _ANY_PRODUCT)
            day = day.drop_columns("product_id").append_column("product_id", named)
        days.append(summed(day if own_steps.min(initial=0) >= 0 else day.filter(own_steps >= 0), _SEEN_KEYS, AMOUNTS))
    seen = summed(pa.concat_tables(days), _SEEN_KEYS, AMOUNTS)

    def placed(table: pa.Table) -> pa.Table:
        for name in ("camera", "shelf"):
            if wanted := getattr(query, name):
                table = table.filter(pc.field(name) == wanted)
        for name in steps.column_names:
            table = table.append_column(name, steps[name].take(table["step"]))
        return table.drop_columns("step").append_column("store", pa.repeat(address.store, len(table)))

    return Period(placed(seen), placed(_offline(store, reviews, seen, np.minimum(edges, until_ms), step_of)))


def summed(table: pa.Table, keys: Iterable[str], amounts: Sequence[str]) -> pa.Table:
    grouped = table.group_by(list(keys), use_threads=False).aggregate([(name, "sum") for name in amounts])
    return grouped.rename_columns({f"{name}_sum": name for name in amounts})


def _offline(store: Store, reviews: Sequence[Review], seen: pa.Table, edges: Array, step_of: Array) -> pa.Table:
    """The opening time, of each shelf's life, that no frame spoke for."""
    lives = np.array(
        [(one.first_frame_ms - REACH_MS, to_ms(one.captured_at) if one.retired else 2**47) for one in reviews]
    )
    lives = np.clip(lives, edges[0], edges[-1])
    open_s = np.diff(open_time_ms(store, np.clip(edges, lives[:, :1], lives[:, 1:]))) / SECOND_MS
    missed = np.array([np.bincount(step_of, own) for own in open_s])
    shelves = pa.array([Address.parse(review.shelf).name for review in reviews])
    frames = seen.filter((pc.field("product_id") == NAMELESS) & pc.field("shelf").isin(shelves))
    places = pc.index_in(frames["shelf"], shelves).to_numpy(), frames["step"].to_numpy()
    np.subtract.at(missed, places, frames["watched_s"].to_numpy())
    shelf, step = np.nonzero(missed >= 1)
    cameras = pa.array([Address.parse(review.camera).name for review in reviews])
    return pa.table(
        {"camera": cameras.take(shelf), "shelf": shelves.take(shelf), "step": step, "offline_s": missed[shelf, step]}
    )


def _steps(store: Store, hours_ms: Array, step_ms: int) -> tuple[pa.Table, Array]:
    """The days or hours to group by, in the store's own time, and which of them each hour is in."""
    starts, step_of = np.unique(np.maximum(local_times(store, hours_ms), 0) // step_ms * step_ms, return_inverse=True)
    moments = starts.astype("datetime64[ms]")
    return pa.table({"day": np.datetime_as_string(moments, "D"), "hour": np.datetime_as_string(moments, "m")}), step_of
