"""Carries a company's log of findings to one receiver: in order, at least once, and by one replica at a time."""

from collections.abc import Callable
from uuid import uuid4

from shelfsight.core.ports import Blobs
from shelfsight.core.times import MINUTE_MS, Clock
from shelfsight.core.updates import read, update
from shelfsight.query.change_log import ChangeLog
from shelfsight.v1.findings_pb2 import FindingEvent
from shelfsight.v1.review_pb2 import FindingBatch, Progress

_HOLD_MS = MINUTE_MS
"""Longer than one event may take to send. A replica that has died holds the others up for this long."""


class Relay:
    """`send` raises OutageError to have the same event offered again."""

    def __init__(
        self,
        name: str,
        send: Callable[[FindingEvent], object],
        log: ChangeLog[FindingBatch],
        blobs: Blobs,
        clock: Clock,
    ) -> None:
        self._name = name
        self._send = send
        self._log = log
        self._blobs = blobs
        self._clock = clock
        self._sender = uuid4().hex

    def skip_the_past(self, company: str) -> None:
        """For a new receiver. One that is known keeps its place."""
        self._blobs.swap(self._key(company), Progress(batch=self._log.length(company)).SerializeToString(), None)

    def forward(self, company: str, should_stop: Callable[[], bool]) -> None:
        """Until the log's end."""
        key = self._key(company)
        if self._log.get(company, read(self._blobs, key, Progress).batch) is None:
            return
        try:
            progress = self._hold(key, None)
            while (
                progress.sender == self._sender
                and not should_stop()
                and (batch := self._log.get(company, progress.batch))
            ):
                self._send(batch.events[progress.events])
                finished, events = divmod(progress.events + 1, len(batch.events))
                progress = self._hold(key, (progress.batch + finished, events))
        finally:
            update(self._blobs, key, Progress, self._release)

    def _hold(self, key: str, reached: tuple[int, int] | None) -> Progress:
        def change(progress: Progress) -> None:
            if reached:
                progress.batch, progress.events = max(reached, (progress.batch, progress.events))
            if progress.sender == self._sender or progress.held_until_ms <= self._clock():
                progress.sender, progress.held_until_ms = self._sender, self._clock() + _HOLD_MS

        return update(self._blobs, key, Progress, change)

    def _release(self, progress: Progress) -> None:
        if progress.sender == self._sender:
            progress.sender, progress.held_until_ms = "", 0

    def _key(self, company: str) -> str:
        return f"relays/{company}/{self._name}"
