"""Changing a record, which never loses what it said before."""

from collections.abc import Callable
from typing import TypeVar

from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock, to_timestamp
from shelfsight.core.updates import copied, update
from shelfsight.v1.records_pb2 import Bundles, CatalogProduct, Labelling, Store

Record = TypeVar("Record", Bundles, CatalogProduct, Labelling, Store)


def revise(blobs: Blobs, clock: Clock, key: str, kind: type[Record], change: Callable[[Record], object]) -> Record:
    """A change that alters nothing makes no revision."""

    def next_revision(record: Record) -> None:
        before = copied(record)
        change(record)
        if record != before:
            if before.revision:
                blobs.put(f"revisions/{key}/{before.revision:06}", before.SerializeToString())
            record.revision = before.revision + 1
            record.revised_at.CopyFrom(to_timestamp(clock()))

    return update(blobs, key, kind, next_revision)
