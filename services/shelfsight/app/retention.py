"""Deletes old frames and history. Each step can be repeated, so a crash or a second replica does no harm."""

import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from shelfsight.app.old_frames import Expired, old_frames
from shelfsight.app.system import System
from shelfsight.core.times import DAY_MS, HOUR_MS
from shelfsight.records.library import check_format

_TURN = "agenda/turn"
_TURN_MS = 6 * HOUR_MS
_THREADS = 16

log = logging.getLogger(__name__)


def prune_if_due(system: System) -> None:
    """The replica that first claims a turn does its work."""
    turn, last = b"%d" % (system.clock() // _TURN_MS), system.blobs.get(_TURN)
    is_mine = (last is None or last.value != turn) and system.blobs.swap(_TURN, turn, last.version if last else None)
    if is_mine and (counts := prune(system)):
        log.info("retention deleted %s", ", ".join(f"{what}: {count:,}" for what, count in counts.items()))


def prune(system: System, *, dry_run: bool = False) -> Counter[str]:
    """Returns how many of each kind of thing it has deleted, or would."""
    # A newer release may have taken the records over since this one started.
    check_format(system.blobs)
    counts = Counter[str]()
    with ThreadPoolExecutor(_THREADS) as pool:
        for expired in _expired(system):
            if system.stopping.is_set():
                break
            counts[expired.kind] += expired.count
            if not dry_run:
                expired.prepare()
                for keys in expired.waves:
                    list(pool.map(system.blobs.delete, keys))
                expired.finish()
    return +counts


def _expired(system: System) -> Iterator[Expired]:
    settings, now_ms = system.settings.retention, system.clock()
    if settings.frames_days:
        yield from old_frames(system, before_ms := now_ms - settings.frames_days * DAY_MS)
        stale = [blob.key for blob in system.blobs.describe("reuse") if blob.modified_ms < before_ms]
        yield Expired("caches of silent cameras", len(stale), [stale])
    if settings.history_days:
        yield from _old_history(system, now_ms - settings.history_days * DAY_MS)
        yield from _old_changes(system, now_ms - settings.history_days * DAY_MS)


def _old_history(system: System, before_ms: int) -> Iterator[Expired]:
    """Hourly totals stay."""
    blobs, agenda = system.blobs, system.library.frames.store_days
    for day in agenda.days_before(before_ms):
        for entry in agenda.entries(day):
            store_id, _, captured = entry.rpartition("/")
            shelves = (key.partition("/")[2] for key in blobs.keys(f"reviews/{store_id}"))
            intervals = [f"history/intervals/{shelf}/{captured}.parquet" for shelf in shelves]
            keys = [*intervals, *blobs.keys(f"history/tallies/{store_id}/{captured}")]
            yield Expired("store-days of history", 1, [keys, [agenda.key(day, entry)]])
        yield Expired(finish=partial(agenda.close, day))


def _old_changes(system: System, before_ms: int) -> Iterator[Expired]:
    changes = system.query.shelves.log
    for company in sorted({key.split("/")[1] for key in system.blobs.keys("reviews")}):
        for keys in changes.oldest(company, before_ms):
            yield Expired("batches of changes", len(keys), [keys], partial(changes.start_after, company, keys[-1]))
