"""The short log by which search's replicas learn what a label has changed."""

from collections.abc import Collection, Sequence
from uuid import uuid4

from shelfsight.v1.state_pb2 import SpaceRevision

_MOST_CHANGES, _MOST_NAMES = 256, 4096
"""Every frame reads the log. A replica that has fallen further behind reads the whole company's means again."""


def note_change(log: SpaceRevision, product_ids: Collection[str], stores: Collection[str]) -> None:
    log.changes.add(follows=log.revision, product_ids=sorted(product_ids), stores=sorted(stores))
    log.revision = uuid4().hex
    while len(log.changes) > _MOST_CHANGES or sum(len(change.product_ids) for change in log.changes) > _MOST_NAMES:
        del log.changes[0]


def changes_since(log: SpaceRevision, revision: str | None) -> Sequence[SpaceRevision.Change] | None:
    """None if the log does not reach back so far."""
    return next((log.changes[first:] for first, change in enumerate(log.changes) if change.follows == revision), None)
