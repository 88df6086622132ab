"""Work that a service does by the clock, until it is told to stop."""

import logging
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from shelfsight.core.errors import OutageError
from shelfsight.runtime.metrics import ROUTINE_FAILING

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Routine:
    """`every_s` is the rest between runs. After each failure it doubles, up to `longest_wait_s`."""

    name: str
    work: Callable[[], object]
    every_s: float
    at_once: bool = False
    longest_wait_s: float = 300


def stop_on_signals(stopping: threading.Event) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        # From another thread, as the signal may come while this one holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())


@contextmanager
def repeating(routines: Iterable[Routine], stopping: threading.Event) -> Iterator[None]:
    """Each has a thread of its own, so that one whose server is down holds up no other. Leaving sets `stopping`."""
    with ExitStack() as stack:
        for routine in routines:
            thread = threading.Thread(None, _repeat, routine.name, (routine, stopping))
            thread.start()
            stack.callback(thread.join)
            stack.callback(stopping.set)
        yield


def _repeat(routine: Routine, stopping: threading.Event) -> None:
    failing, wait_s = ROUTINE_FAILING.labels(routine.name), 0 if routine.at_once else routine.every_s
    while not stopping.wait(wait_s):
        try:
            routine.work()
        except Exception as error:
            failing.set(1)
            wait_s = min(2 * max(wait_s, routine.every_s), routine.longest_wait_s)
            unexpected = not isinstance(error, OutageError)
            log.warning("%s: %s; trying again in %g s", routine.name, error, wait_s, exc_info=unexpected)
        else:
            failing.set(0)
            wait_s = routine.every_s
