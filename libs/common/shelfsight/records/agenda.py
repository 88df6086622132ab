"""What came in on each UTC day, so that retention finds what is due without listing all that is not."""

from functools import lru_cache

from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_datetime

_MARKS_REMEMBERED = 4096


class Agenda:
    def __init__(self, blobs: Blobs, name: str) -> None:
        self._blobs = blobs
        self._days, self._entries = f"agenda/{name}/days", f"agenda/{name}/entries"
        self._mark = lru_cache(_MARKS_REMEMBERED)(lambda key: blobs.put(key, b""))

    def note(self, at_ms: int, entry: str) -> None:
        self._mark(f"{self._days}/{day_of(at_ms)}")
        self._mark(self.key(day_of(at_ms), entry))

    def days_before(self, at_ms: int) -> list[str]:
        """Those that had ended by then, oldest first."""
        days = (key.rpartition("/")[2] for key in self._blobs.keys(self._days))
        return [day for day in days if day < day_of(at_ms)]

    def entries(self, day: str) -> list[str]:
        return [key.removeprefix(self.key(day, "")) for key in self._blobs.keys(f"{self._entries}/{day}")]

    def key(self, day: str, entry: str) -> str:
        """Deleting it strikes the entry out."""
        return f"{self._entries}/{day}/{entry}"

    def close(self, day: str) -> None:
        """Unless it still has entries."""
        if not self.entries(day):
            self._blobs.delete(f"{self._days}/{day}")


def day_of(at_ms: int) -> str:
    return to_datetime(at_ms).date().isoformat()
