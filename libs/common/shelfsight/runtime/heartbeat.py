"""Tells a stage that hangs from one that is idle, or is waiting out an outage. A restart helps only the first."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_tries: dict[int, tuple[str, float]] = {}
"""By thread: the stage, and when its present try began."""


@contextmanager
def trying(stage: str) -> Iterator[None]:
    thread = threading.get_ident()
    _tries[thread] = stage, time.monotonic()
    try:
        yield
    finally:
        del _tries[thread]


def stuck_stages(after_s: float) -> list[str]:
    return sorted(stage for stage, began_s in _tries.copy().values() if time.monotonic() - began_s > after_s)
