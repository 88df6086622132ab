"""Shelves' present states, their changes and their history: written by the query stage, and read by the API."""

import sys
from collections.abc import Iterator

from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs, WatchableState
from shelfsight.core.products import product_key
from shelfsight.core.times import to_ms
from shelfsight.query.change_log import ChangeLog
from shelfsight.query.changes import changes_between
from shelfsight.query.glances import Glances
from shelfsight.query.history import History
from shelfsight.runtime.ledger import Ledger
from shelfsight.v1.events_pb2 import Event, ShelfUpdate
from shelfsight.v1.shelf_pb2 import ShelfState
from shelfsight.v1.state_pb2 import ChangeBatch


class Shelves:
    def __init__(self, state: WatchableState, blobs: Blobs) -> None:
        self._ledger = Ledger(state, "shelves", ShelfState, ChangeBatch)
        self._ranges = Glances(state, "shelves", self._range_of)
        self.history = History(blobs)
        self.log = ChangeLog(blobs, "changes", ChangeBatch)

    def state(self, shelf: str) -> ShelfState:
        """Empty for a shelf that no frame has shown."""
        return self._ledger.memory(shelf)

    def names(self, company: str, store: str = "") -> list[str]:
        return self._ledger.names(f"{company}/{store}" if store else company)

    def holding(self, product_id: str, company: str, store: str = "") -> Iterator[str]:
        """The names of the shelves that have the product, under any spelling."""
        wanted = product_key(product_id)
        return (shelf for shelf, products in self._ranges.of(company, store) if wanted in products)

    def handle(self, event: Event) -> list[Event]:
        for update in event.shelves:
            if event.HasField("frame"):
                self.history.record(update.state, store_open=event.frame.store_open)
            if not event.frame.late:
                self._make_present(update, event)
        return [event]

    def _range_of(self, shelf: str) -> frozenset[str]:
        product_ids = {place.product_id for place in self.state(shelf).places}
        return frozenset(sys.intern(product_key(product_id)) for product_id in product_ids)

    def _make_present(self, update: ShelfUpdate, event: Event) -> None:
        def step(present: ShelfState) -> ChangeBatch:
            # A replaced camera may still be sending its backlog, and a new one may begin with a bad frame.
            outdated = to_ms(update.state.captured_at) < to_ms(present.captured_at)
            if outdated or (present.width and not update.state.width):
                return ChangeBatch()
            changes = [] if event.restoring else changes_between(present, update, event.id)
            present.CopyFrom(update.state)
            offered_at = self.log.length(event.company) if changes else 0
            return ChangeBatch(id=digest(event.id, present.shelf), changes=changes, offered_at=offered_at)

        for batch in self._ledger.apply(update.state.shelf, event.id, step):
            if batch.changes:
                self.log.append(event.company, batch)
