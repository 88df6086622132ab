"""Copies the records to a snapshot, and back. The state and the index are rebuilt from them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from shelfsight.app.losses import is_index_marked, is_state_marked
from shelfsight.app.snapshots import Entry, Snapshots
from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.formats import RECORDS
from shelfsight.core.ports import BlobInfo, Blobs
from shelfsight.core.times import SECOND_MS
from shelfsight.query.change_log import number_of
from shelfsight.records.library import BEING_RESTORED, FORMAT_KEY, check_format
from shelfsight.v1.records_pb2 import Bundles

_LOGS = ("changes", "finding-events")
_REFERRED_TO = (*_LOGS, "findings", "frames", "labelled-photos", "models", "pack-shots", "parcels", "revisions")
"""Other records name these, which are written first. So they are gone through again, after the others."""
_CACHES = ("history/merged/", "reuse/")
_TIME_PRECISION_MS = 2 * SECOND_MS
_THREADS, _AT_ONCE = 16, 1024

T = TypeVar("T")
R = TypeVar("R")


def back_up(system: System, place: Snapshots) -> tuple[str, dict[str, Entry]]:
    """Returns the snapshot's name and content. It has all that was acknowledged before it began."""
    blobs, began_ms = system.blobs, system.clock()
    if not blobs.get(FORMAT_KEY):
        raise InputError(RECORDS.name, "there are none here; check the settings")
    check_format(blobs)
    place.open_to_add()
    earlier: dict[str, Entry] = {}
    # Without the last snapshot, everything is read again.
    with suppress(InputError):
        earlier = place.read(names[-1]) if (names := place.names()) else {}
    # The bulk goes first, so that the small records that change are all read at nearly one moment.
    listed = sorted(blobs.describe(""), key=lambda blob: not blob.key.startswith(("frames/", "results/")))
    entries = _copy(blobs, [blob for blob in listed if not blob.key.startswith(_CACHES)], place, earlier)
    entries |= _copy(blobs, [blob for folder in _REFERRED_TO for blob in blobs.describe(folder)], place, entries)
    for key in list(_after_holes(entries, {blob.key for blob in listed})):
        del entries[key]
    return place.write(began_ms, entries), entries


def damaged_keys(place: Snapshots, entries: Mapping[str, Entry]) -> list[str]:
    keys = sorted(entries)
    are_whole = _in_parallel(lambda key: place.fetch(entries[key]) is not None, keys)
    return [key for key, is_whole in zip(keys, are_whole, strict=True) if not is_whole]


def restore(system: System, place: Snapshots, entries: Mapping[str, Entry], on_damage: OnError) -> None:
    """Nothing can open the records until it has finished. It may be run again if it has not."""
    blobs = system.blobs

    def content(key: str) -> bytes | None:
        return place.fetch(entries[key]) if key in entries else None

    RECORDS.check(stamp := content(FORMAT_KEY))
    _claim(system, Bundles.FromString(content("bundles") or b""))
    for key in set(blobs.keys("")) - {FORMAT_KEY, *entries}:
        blobs.delete(key)

    def put_back(key: str) -> bool:
        if (value := content(key)) is not None:
            blobs.put(key, value)
        return value is not None

    keys = sorted(entries.keys() - {FORMAT_KEY})
    for key, is_whole in zip(keys, _in_parallel(put_back, keys), strict=True):
        if not is_whole:
            on_damage(InputError(place.name, f"its copy of {key} is missing or damaged"))
    blobs.put(FORMAT_KEY, stamp or RECORDS.stamp)


def _claim(system: System, bundles: Bundles) -> None:
    blobs = system.blobs
    if (stored := blobs.get(FORMAT_KEY)) and stored.value == BEING_RESTORED:
        return
    if any(blob.key != FORMAT_KEY for blob in blobs.describe("")):
        raise InputError(RECORDS.name, "there are some here already; restore into a new data_dir, bucket or prefix")
    if is_state_marked(system) or (bundles.active.embedder and is_index_marked(system, bundles.active)):
        raise InputError("the state or the index", "it is another installation's; use a new data_dir or namespace")
    blobs.put(FORMAT_KEY, BEING_RESTORED)


def _copy(blobs: Blobs, listed: Sequence[BlobInfo], place: Snapshots, known: Mapping[str, Entry]) -> dict[str, Entry]:
    """A blob with the size and time that it had last time is not read. One that has gone meanwhile is left out."""
    settled_ms = max((blob.modified_ms for blob in listed), default=0) - _TIME_PRECISION_MS

    def copy(blob: BlobInfo) -> Entry | None:
        entry = known.get(blob.key)
        if entry and (entry.size, entry.modified_ms) == (blob.size, blob.modified_ms) and place.holds(entry):
            return entry
        if (stored := blobs.get(blob.key)) is None:
            return None
        return place.add(stored.value, stored.modified_ms if stored.modified_ms < settled_ms else 0)

    return {blob.key: entry for blob, entry in zip(listed, _in_parallel(copy, listed), strict=True) if entry}


def _after_holes(keys: Iterable[str], first_listed: set[str]) -> Iterator[str]:
    """A listing of a growing log may miss one batch and show the next, and a reader would stop at the hole."""
    expected: dict[str, int] = {}
    for key in sorted(key for key in keys if key.partition("/")[0] in _LOGS):
        log, number = key.rsplit("/", 2)[0], number_of(key)
        if key in first_listed or expected.setdefault(log, 0) == number:
            expected[log] = number + 1
        else:
            yield key


def _in_parallel(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    with ThreadPoolExecutor(_THREADS) as pool:
        for first in range(0, len(items), _AT_ONCE):
            yield from pool.map(work, items[first : first + _AT_ONCE])
