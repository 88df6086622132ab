"""Stores: their time zones, opening hours and shelves."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs
from shelfsight.core.times import DAY_MS, MINUTE_MS, Clock, to_datetime, to_ms, to_timestamp
from shelfsight.core.updates import read, read_all
from shelfsight.records.revisions import revise
from shelfsight.v1.records_pb2 import Rearrangement, ShelfOutline, Store

WEEK_MINUTES = 7 * 24 * 60
_FIRST_MONDAY_MS = 4 * DAY_MS
_ZONE_STEP_MS = 15 * MINUTE_MS
"""Clocks change only at the end of a quarter of an hour."""


class Stores:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._clock = clock

    def get(self, store_id: str) -> Store:
        """A store that was never described is in UTC, never closes, and has a shelf for each camera."""
        return read(self._blobs, f"stores/{store_id}", Store)

    def all(self) -> Iterator[Store]:
        return read_all(self._blobs, "stores", Store)

    def describe(self, described: Store) -> Store:
        """Its rearrangements are kept."""

        def change(store: Store) -> None:
            kept = Store(revision=store.revision, rearrangements=store.rearrangements)
            if store.revision:
                kept.revised_at.CopyFrom(store.revised_at)
            store.CopyFrom(described)
            store.MergeFrom(kept)

        return revise(self._blobs, self._clock, f"stores/{described.id}", Store, change)

    def mark_rearranged(self, shelf: Address, at_ms: int) -> None:
        def change(store: Store) -> None:
            store.id = shelf.store_id
            store.rearrangements.append(Rearrangement(shelf=shelf.name, at=to_timestamp(at_ms)))

        revise(self._blobs, self._clock, f"stores/{shelf.store_id}", Store, change)


def zone_of(store: Store) -> ZoneInfo:
    return ZoneInfo(store.time_zone or "UTC")


def read_time(store: Store, text: str, *, ending: bool = False) -> int:
    """ISO 8601, in the store's zone unless it names one. A date that is `ending` a period belongs to that period."""
    try:
        moment = datetime.fromisoformat(text := text.strip())
        if not 1970 <= moment.year < 9999:
            raise ValueError(text)
    except ValueError:
        raise InputError(text, "expected a date or a time, such as 2026-03-01 or 2026-03-01T08:30") from None
    if ending and len(text) <= len(date.min.isoformat()):
        moment += timedelta(days=1)
    return to_ms(moment.replace(tzinfo=moment.tzinfo or zone_of(store)))


def local_times(store: Store, times_ms: Array) -> Array:
    """What the store's clocks show, as milliseconds since they showed 1970."""
    zone = zone_of(store)

    def offsets(starts_ms: Array) -> Array:
        moments = (to_datetime(at_ms).astimezone(zone) for at_ms in starts_ms.tolist())
        return np.array([(one.utcoffset() or timedelta()) // timedelta(milliseconds=1) for one in moments], np.int64)

    days, day_of = np.unique(times_ms // DAY_MS * DAY_MS, return_inverse=True)
    ahead = offsets(days)[day_of]
    changing = ahead != offsets(days + DAY_MS)[day_of]
    ahead[changing] = offsets(times_ms[changing] // _ZONE_STEP_MS * _ZONE_STEP_MS)
    return np.asarray(times_ms + ahead)


def is_open(store: Store, at_ms: int) -> bool:
    return bool(_are_open(store, np.array([at_ms]))[0])


def open_time_ms(store: Store, times_ms: Array) -> Array:
    """A clock that runs only while the store is open. Differences between its readings are opening time."""
    if not store.opening_hours:
        return times_ms
    edges = np.arange(times_ms.min() // MINUTE_MS, times_ms.max() // MINUTE_MS + 2, dtype=np.int64) * MINUTE_MS
    return np.asarray(np.interp(times_ms, edges, np.append(0, np.cumsum(_are_open(store, edges[:-1])) * MINUTE_MS)))


def _are_open(store: Store, times_ms: Array) -> Array:
    week = np.full(WEEK_MINUTES, not store.opening_hours)
    for span in store.opening_hours:
        week[np.arange(span.opens, span.closes) % WEEK_MINUTES] = True
    return np.asarray(week[(local_times(store, times_ms) - _FIRST_MONDAY_MS) // MINUTE_MS % WEEK_MINUTES])


def outlines_in_force(store: Store, camera: str, at_ms: int) -> list[ShelfOutline]:
    """A camera that has not been given a shelf sees one of its own name, unless another camera has taken that."""
    begun = sorted((one for one in store.outlines if to_ms(one.since) <= at_ms), key=lambda one: to_ms(one.since))
    current = {outline.shelf: outline for outline in begun}
    if camera in current or any(outline.camera == camera for outline in begun):
        return [outline for outline in current.values() if outline.camera == camera]
    return [ShelfOutline(shelf=camera, camera=camera)]


def last_rearranged_ms(store: Store, shelf: str, at_ms: int) -> int:
    times = (to_ms(one.at) for one in store.rearrangements if one.shelf == shelf)
    return max((time for time in times if time <= at_ms), default=0)
