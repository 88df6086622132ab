"""Reading and changing a protobuf message that is kept under a key."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from shelfsight.core.errors import NotFoundError
from shelfsight.core.ports import State

M = TypeVar("M", bound=Message)


def read_bytes(store: State, key: str) -> bytes:
    stored = store.get(key)
    if stored is None:
        raise NotFoundError(key, "not in the blob store")
    return stored.value


def read(store: State, key: str, kind: type[M]) -> M:
    """An absent key gives an empty message."""
    stored = store.get(key)
    return kind.FromString(stored.value) if stored else kind()


def read_all(store: State, folder: str, kind: type[M]) -> Iterator[M]:
    return (kind.FromString(stored.value) for key in store.keys(folder) if (stored := store.get(key)))


def copied(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def update(store: State, key: str, kind: type[M], change: Callable[[M], object]) -> M:
    """`change` edits the message in place. It runs again if another writer gets in first."""
    while True:
        stored = store.get(key)
        before = kind.FromString(stored.value if stored else b"")
        after = copied(before)
        change(after)
        if after == before or store.swap(key, after.SerializeToString(), stored.version if stored else None):
            return after
