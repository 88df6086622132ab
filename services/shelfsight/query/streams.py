"""Streams a company's log over gRPC, from any cursor."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import grpc

from shelfsight.core.errors import InputError, OutageError, TooOftenError
from shelfsight.query.change_log import Batch, ChangeLog
from shelfsight.runtime.calls import current_call

MOST_STREAMS = 32
_POLL_S = 0.25
_CURSOR = re.compile(r"([0-9]{1,12})\.([0-9]{1,6})")

Item = TypeVar("Item")


class Streams:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._room = threading.BoundedSemaphore(MOST_STREAMS)

    def follow(
        self,
        log: ChangeLog[Batch],
        items_of: Callable[[Batch], Sequence[Item]],
        company: str,
        cursor: str,
        context: grpc.ServicerContext,
        *,
        stop_at_end: bool,
    ) -> Iterator[tuple[Item, str]]:
        """Each item, with the cursor that carries on after it."""
        place = _CURSOR.fullmatch(cursor or f"{log.start(company)}.0")
        if not place or (cursor and log.get(company, int(place[1])) is None):
            raise InputError("cursor", f"not a cursor in this stream of {company}, or older than retention keeps")
        number, handled = int(place[1]), int(place[2])
        # Each stream holds one of the server's threads, and other calls must never wait for those.
        if not self._room.acquire(blocking=False):
            raise TooOftenError("streams", f"this server already has its limit of {MOST_STREAMS} open", wait_s=60)
        try:
            while context.is_active():
                current_call.get().confirm()
                if batch := log.get(company, number):
                    for count, item in enumerate(items_of(batch)[handled:], handled + 1):
                        yield item, f"{number}.{count}"
                    number, handled = number + 1, 0
                elif stop_at_end:
                    return
                elif self._stopping.wait(_POLL_S):
                    raise OutageError("the server is stopping; resume from your last cursor")
        finally:
            self._room.release()
