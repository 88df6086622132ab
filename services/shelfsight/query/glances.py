"""Lets a list of thousands of shelves read only those that have changed since it was last asked for."""

import threading
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from shelfsight.core.ports import WatchableState

Glance = TypeVar("Glance")


class Glances(Generic[Glance]):
    """`glance_at` takes a name below the folder. What it returns is shared by every caller, so none may edit it."""

    def __init__(self, state: WatchableState, folder: str, glance_at: Callable[[str], Glance]) -> None:
        self._state = state
        self._folder = folder
        self._glance_at = glance_at
        self._known: dict[str, tuple[str, Glance]] = {}
        self._lock = threading.Lock()

    def of(self, company: str, store: str = "") -> Iterator[tuple[str, Glance]]:
        """By name. None is older than this call."""
        for key, version in self._state.versions(f"{self._folder}/{company}/{store}".rstrip("/")).items():
            name = key.removeprefix(f"{self._folder}/")
            # The page asks several things at once, and each would do the same work.
            with self._lock:
                if name not in self._known or self._known[name][0] != version:
                    self._known[name] = version, self._glance_at(name)
            yield name, self._known[name][1]
