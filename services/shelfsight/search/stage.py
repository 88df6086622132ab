"""The search stage."""

from collections.abc import Callable

from shelfsight.core.messages import to_rows
from shelfsight.core.names import Address
from shelfsight.core.naming import name_facings
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.times import to_ms
from shelfsight.records.library import Library
from shelfsight.search.space import NO_PRODUCT, SearchSpace
from shelfsight.v1.events_pb2 import Event


class SearchStage:
    def __init__(self, space_of: Callable[[str], SearchSpace], library: Library) -> None:
        self._space_of = space_of
        self._library = library

    def handle(self, event: Event) -> list[Event]:
        space = self._space_of(event.bundle.embedder)
        store = Address.parse(event.camera).store if event.camera else ""
        if event.HasField("product"):
            self._learn_pack_shots(space, event)
            return []
        if event.HasField("labelling"):
            self._learn_labels(space, event, store)
            return [event] if event.camera else []
        frame = event.frame
        if frame.facings:
            found = space.search(event.company, store, to_rows(frame.vectors), frame.labelled_products, event.camera)
            columns = name_facings(frame.facings, found.scores, found.yardstick)
            candidates = {found.yardstick.product_ids[column] for column in columns.flat}
            frame.yardstick.CopyFrom(found.yardstick.only(candidates.union(frame.labelled_products)).to_message())
        return [event]

    def _learn_labels(self, space: SearchSpace, event: Event, store: str) -> None:
        update, labelling = event.labelling, event.labelling.labelling
        # An overtaken revision is passed over, or a slow replica could bring back a label that was removed.
        if labelling.revision >= self._library.labellings.find(event.company, labelling.id).revision:
            names, time_ms = [label.product_id for label in labelling.labels], to_ms(labelling.captured_at)
            batch = Batch(Kind.CROP, labelling.id, names, to_rows(update.vectors), store, time_ms)
            others = to_rows(update.bystander_vectors)
            bystanders = Batch(Kind.BYSTANDER, labelling.id, [NO_PRODUCT] * len(others), others, store, time_ms)
            update.forgotten_products.extend(space.replace(event.company, [batch, bystanders]))
        update.ClearField("bystanders")
        update.ClearField("bystander_vectors")

    def _learn_pack_shots(self, space: SearchSpace, event: Event) -> None:
        update, product = event.product, event.product.product
        if product.revision >= self._library.catalog.find(event.company, product.product_id).revision:
            parts = (Kind.PACK_SHOT, to_rows(update.vectors)), (Kind.LOOK, to_rows(update.looks))
            batches = [Batch(kind, product.product_id, [update.counts_as] * len(rows), rows) for kind, rows in parts]
            space.replace(event.company, batches)
