"""A company's changes or findings as numbered blobs with no holes, so that a reader can carry on from any."""

import itertools
from typing import Generic, TypeVar

from shelfsight.core.ports import Blobs
from shelfsight.v1.review_pb2 import FindingBatch
from shelfsight.v1.state_pb2 import ChangeBatch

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

    def length(self, company: str) -> int:
        """Gallops on from the last known end, then halves its steps."""
        length, step, growing = self._known_lengths.get(company, 0), 1, True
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

    def _key(self, company: str, number: int) -> str:
        return f"{self._folder}/{company}/{number // 10_000:08}/{number % 10_000:04}"
