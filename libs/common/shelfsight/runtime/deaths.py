"""Finds the event that kills its process, as by a segfault or the OOM killer, so that it can be set aside.

A note is kept in the state while an event is worked on. One that is still there next time tells of a death. Others
may have been under way in that process too, so each suspect is then tried with nothing running beside it.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from uuid import uuid4

from shelfsight.core.errors import InputError
from shelfsight.core.names import digest
from shelfsight.core.ports import State
from shelfsight.runtime.runner import Stage
from shelfsight.v1.events_pb2 import Event

MOST_DEATHS = 4
"""In a row. Lowering it ends a crash loop sooner, and lets a run of unlucky kills condemn a harmless frame."""

T = TypeVar("T")


class LethalError(InputError):
    """Every process that took this up has died."""


class _Floor:
    """Many may have it together, or one alone. One that waits to be alone goes first."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._changed = threading.Condition()
        self._present = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._changed:
            self._present += 1
        try:
            yield
        finally:
            with self._changed:
                self._present -= 1
                self._changed.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._changed:
                self._changed.wait_for(lambda: not self._present)
            yield


_FLOOR = _Floor()
"""One for the process, as it is the process that dies."""


class Deaths:
    def __init__(self, state: State, worker: str) -> None:
        self._state = state
        self._worker = worker
        self._life = uuid4().hex

    def risk(self, work_id: str, source: str, work: Callable[[], T]) -> T:
        """Work that ends in any way, even by an outage, starts again with a clean record."""
        key = self._key(work_id)
        with _FLOOR.shared():
            if self._state.swap(key, self._note(0), None):
                return self._noted(key, work)
        with _FLOOR.alone():
            stored = self._state.get(key)
            earlier, life = stored.value.decode().split() if stored else ("0", self._life)
            # An outage of the state leaves this process's own note behind.
            deaths = int(earlier) + (life != self._life)
            if deaths >= MOST_DEATHS:
                # The note stays, or each of several in a row would be tried afresh whenever the next one killed.
                raise LethalError(source, f"{self._worker} died {deaths} times on it, as by a crash or lack of memory")
            self._state.swap(key, self._note(deaths), stored.version if stored else None)
            return self._noted(key, work)

    def pardon(self, work_id: str) -> None:
        self._state.delete(self._key(work_id))

    def _noted(self, key: str, work: Callable[[], T]) -> T:
        try:
            return work()
        finally:
            self._state.delete(key)

    def _note(self, deaths: int) -> bytes:
        return f"{deaths} {self._life}".encode()

    def _key(self, work_id: str) -> str:
        return f"under-way/{self._worker}/{digest(work_id)}"


@dataclass(frozen=True)
class Mortal:
    """A stage whose deaths are counted."""

    stage: Stage
    deaths: Deaths

    def handle(self, event: Event) -> Sequence[Event]:
        source = event.frame.source or event.frame.id or f"the event {event.id}"
        return self.deaths.risk(event.id, source, lambda: self.stage.handle(event))
