"""A company's changes or findings as numbered blobs with no holes, so that a reader can carry on from any."""

import itertools
from collections.abc import Iterator
from typing import Generic, TypeVar

from shelfsight.core.ports import Blobs
from shelfsight.core.updates import read, update
from shelfsight.v1.review_pb2 import FindingBatch, Progress
from shelfsight.v1.state_pb2 import ChangeBatch

_IN_A_FOLDER = 10_000

Batch = TypeVar("Batch", ChangeBatch, FindingBatch)


class ChangeLog(Generic[Batch]):
    def __init__(self, blobs: Blobs, folder: str, kind: type[Batch]) -> None:
        self._blobs = blobs
        self._folder = folder
        self._kind: type[Batch] = kind
        self._known_lengths: dict[str, int] = {}

    def get(self, company: str, number: int) -> Batch | None:
        stored = self._blobs.get(self._key(company, number))
        return self._kind.FromString(stored.value) if stored else None

    def start(self, company: str) -> int:
        """The first batch that retention has left."""
        return read(self._blobs, self._start_key(company), Progress).batch

    def length(self, company: str) -> int:
        """Gallops on from the last known end, then halves its steps."""
        length, step, growing = max(self._known_lengths.get(company, 0), self.start(company)), 1, True
        while step:
            if self._blobs.get(self._key(company, length + step - 1)):
                length += step
                step = step * 2 if growing else step // 2
            else:
                growing, step = False, step // 2
        self._known_lengths[company] = length
        return length

    def append(self, company: str, batch: Batch) -> None:
        """Offering a batch again does nothing, even from another replica at the same moment."""
        for number in itertools.count(batch.offered_at):
            while (there := self.get(company, number)) is None:
                if self._blobs.swap(self._key(company, number), batch.SerializeToString(), None):
                    self._known_lengths[company] = number + 1
                    return
            if there.id == batch.id:
                return

    def oldest(self, company: str, before_ms: int) -> Iterator[list[str]]:
        """Keys of batches written before then, a folder at a time. The last stays, for cursors that are at it."""
        last_key = self._key(company, max(self.length(company) - 1, 0))
        # From the one before the start, as a crash may have left some that the start has passed.
        for number in itertools.count(max(self.start(company) - 1, 0), _IN_A_FOLDER):
            blobs = sorted(self._blobs.describe(self._key(company, number).rpartition("/")[0]), key=lambda b: b.key)
            old = list(itertools.takewhile(lambda blob: blob.modified_ms < before_ms and blob.key < last_key, blobs))
            if old:
                yield [blob.key for blob in old]
            if len(old) < len(blobs) or self._key(company, number) > last_key:
                return

    def start_after(self, company: str, key: str) -> None:
        """Must come before that batch, or any earlier, is deleted."""

        def move(start: Progress) -> None:
            start.batch = max(start.batch, number_of(key) + 1)

        update(self._blobs, self._start_key(company), Progress, move)

    def _key(self, company: str, number: int) -> str:
        return f"{self._folder}/{company}/{number // _IN_A_FOLDER:08}/{number % _IN_A_FOLDER:04}"

    def _start_key(self, company: str) -> str:
        return f"log-starts/{self._folder}/{company}"


def number_of(key: str) -> int:
    """
    >>> number_of("changes/acme/00000002/0007")
    20007
    """
    return int("".join(key.split("/")[-2:]))
