"""One store's totals over a period: by shelf, camera, product and step of time, with the time that was offline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.core.times import DAY_MS, HOUR_MS, SECOND_MS, to_ms
from shelfsight.query.figures.hours import AMOUNTS, REACH_MS, hour_starts, milliseconds
from shelfsight.query.figures.tallies import NAMELESS
from shelfsight.query.figures.totals import Totals
from shelfsight.records.stores import local_times, open_time_ms, read_time
from shelfsight.v1.figures_pb2 import GROUPING_DAY, GROUPING_HOUR, FigureQuery
from shelfsight.v1.records_pb2 import Store
from shelfsight.v1.review_pb2 import Review

PLACE = ("store", "camera", "shelf", "day", "hour")
_MOST_HOURS = 366 * 24


@dataclass(frozen=True)
class Period:
    """Both have the columns of `PLACE`. `seen` adds `product_id` and the amounts, and `offline` adds `offline_s`."""

    seen: list[pa.Table]
    offline: list[pa.Table]


def read_period(totals: Totals, store: Store, reviews: Sequence[Review], query: FigureQuery, now_ms: int) -> Period:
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
        return Period([], [])
    edges = hour_starts(store, start_ms, end_ms + HOUR_MS)
    if GROUPING_HOUR in query.group_by and len(edges) > _MOST_HOURS:
        raise InputError("group_by", "figures by the hour are limited to a year; give a start and an end")
    steps, step_of = _steps(store, edges[:-1], query)

    seen = []
    for day in totals.days(address.store_id, int(edges[0]), int(edges[-1])):
        hours = np.searchsorted(edges, milliseconds(day["hour"]), "right") - 1
        day = day.append_column("step", pa.array(step_of[np.clip(hours, 0, len(step_of) - 1)]))
        if not (inside := (hours >= 0) & (hours < len(step_of))).all():
            day = day.filter(inside)
        seen.append(summed(day, ["camera", "shelf", "product_id", "step"], AMOUNTS))

    watched = {Address.parse(review.shelf).name: np.zeros(len(steps)) for review in reviews}
    for day in seen:
        for row in day.filter(pc.field("product_id") == NAMELESS).select(["shelf", "step", "watched_s"]).to_pylist():
            watched.setdefault(row["shelf"], np.zeros(len(steps)))[row["step"]] += row["watched_s"]
    offline = []
    firsts = np.array([[review.first_frame_ms - REACH_MS] for review in reviews])
    open_s = (
        np.diff(open_time_ms(store, np.maximum(np.minimum(edges, until_ms), np.clip(firsts, edges[0], edges[-1]))))
        / SECOND_MS
    )
    for review, own in zip(reviews, open_s, strict=True):
        shelf, camera = Address.parse(review.shelf).name, Address.parse(review.camera).name
        missed = np.bincount(step_of, own, len(steps)) - watched[shelf]
        (where,) = np.nonzero(missed >= 1)
        names = {"camera": pa.repeat(camera, len(where)), "shelf": pa.repeat(shelf, len(where))}
        offline.append(pa.table(names | {"offline_s": missed[where], "step": where}))

    def placed(tables: list[pa.Table]) -> list[pa.Table]:
        table = pa.concat_tables(tables)
        for name in ("camera", "shelf"):
            if wanted := getattr(query, name):
                table = table.filter(pc.field(name) == wanted)
        for name in steps.column_names:
            table = table.append_column(name, steps[name].take(table["step"]))
        return [table.drop_columns("step").append_column("store", pa.repeat(address.store, len(table)))]

    return Period(placed(seen) if seen else [], placed(offline))


def summed(table: pa.Table, keys: Sequence[str], amounts: Sequence[str]) -> pa.Table:
    grouped = table.group_by(list(keys), use_threads=False).aggregate([(name, "sum") for name in amounts])
    return grouped.rename_columns({f"{name}_sum": name for name in amounts})


def _steps(store: Store, hours_ms: Array, query: FigureQuery) -> tuple[pa.Table, Array]:
    """The days or hours that the query groups by, in the store's own time, and which of them each hour is in."""
    by_hour, by_day = GROUPING_HOUR in query.group_by, GROUPING_DAY in query.group_by
    step_ms = HOUR_MS if by_hour else DAY_MS if by_day else 2**47
    starts, step_of = np.unique(np.maximum(local_times(store, hours_ms), 0) // step_ms * step_ms, return_inverse=True)
    moments = starts.astype("datetime64[ms]")
    return pa.table({"day": np.datetime_as_string(moments, "D"), "hour": np.datetime_as_string(moments, "m")}), step_of
