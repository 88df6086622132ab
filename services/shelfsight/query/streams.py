"""Streams a company's log over gRPC, from any cursor."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import grpc

from shelfsight.core.errors import InputError
from shelfsight.query.change_log import Batch, ChangeLog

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
        place = _CURSOR.fullmatch(cursor or "0.0")
        if not place or (cursor and log.get(company, int(place[1])) is None):
            raise InputError("cursor", f"not a cursor in this stream of {company}")
        number, handled = int(place[1]), int(place[2])
        # Each stream holds one of the server's threads, and other calls must never wait for those.
        if not self._room.acquire(blocking=False):
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"this server already has {MOST_STREAMS} streams open")
        try:
            while context.is_active():
                if batch := log.get(company, number):
                    for count, item in enumerate(items_of(batch)[handled:], handled + 1):
                        yield item, f"{number}.{count}"
                    number, handled = number + 1, 0
                elif stop_at_end:
                    return
                elif self._stopping.wait(_POLL_S):
                    context.abort(grpc.StatusCode.UNAVAILABLE, "the server is stopping; resume from your last cursor")
        finally:
            self._room.release()
