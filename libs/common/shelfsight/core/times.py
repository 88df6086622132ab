"""Times are whole milliseconds since 1970, UTC."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from google.protobuf.timestamp_pb2 import Timestamp

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS

Clock: TypeAlias = Callable[[], int]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def system_clock() -> int:
    return time.time_ns() // 10**6


def to_ms(moment: Timestamp | datetime) -> int:
    if isinstance(moment, datetime):
        return (moment - _EPOCH) // timedelta(milliseconds=1)
    return moment.seconds * SECOND_MS + moment.nanos // 10**6


def to_timestamp(ms: int) -> Timestamp:
    return Timestamp(seconds=ms // SECOND_MS, nanos=ms % SECOND_MS * 10**6)


def to_datetime(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def to_text(moment: Timestamp) -> str:
    """
    >>> to_text(to_timestamp(DAY_MS + MINUTE_MS))
    '1970-01-02T00:01:00Z'
    """
    return moment.ToJsonString()
