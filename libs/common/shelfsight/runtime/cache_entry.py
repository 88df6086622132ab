"""A message in the blob store that is safe to lose."""

from contextlib import suppress
from typing import Generic, TypeVar

from google.protobuf.message import DecodeError, Message

from shelfsight.core.ports import Blobs

M = TypeVar("M", bound=Message)


class CacheEntry(Generic[M]):
    """`value` is empty if the entry is absent or damaged."""

    def __init__(self, blobs: Blobs, key: str, kind: type[M]) -> None:
        self._blobs, self._key = blobs, key
        stored = blobs.get(key)
        self._version, self.value = stored.version if stored else None, kind()
        with suppress(DecodeError):
            self.value = kind.FromString(stored.value if stored else b"")

    def replace(self, value: M) -> None:
        """Unless another has written since it was read: a replica that a rebalance left behind must not undo that."""
        self._blobs.swap(self._key, value.SerializeToString(), self._version)
