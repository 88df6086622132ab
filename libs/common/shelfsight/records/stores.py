"""Stores: their time zones, opening hours and shelves."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock, to_datetime, to_ms, to_timestamp
from shelfsight.core.updates import read, read_all
from shelfsight.records.revisions import revise
from shelfsight.v1.records_pb2 import Rearrangement, ShelfOutline, Store

WEEK_MINUTES = 7 * 24 * 60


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


def is_open(store: Store, at_ms: int) -> bool:
    local = to_datetime(at_ms).astimezone(zone_of(store))
    minute = (local.weekday() * 24 + local.hour) * 60 + local.minute
    return not store.opening_hours or any(
        (minute - span.opens) % WEEK_MINUTES < span.closes - span.opens for span in store.opening_hours
    )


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
