"""The query stage."""

from functools import partial

from shelfsight.core.names import Address
from shelfsight.core.times import to_ms
from shelfsight.query.figures.tallies import tally
from shelfsight.query.findings.cameras import end_silence
from shelfsight.query.findings.docket import Docket, open_findings
from shelfsight.query.findings.inspection import Inspection
from shelfsight.query.findings.reviews import awaited_products
from shelfsight.query.service import Query
from shelfsight.query.structure.expectations import Expectations
from shelfsight.records.catalog import counts_as
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.review_pb2 import FrameResult
from shelfsight.v1.shelf_pb2 import QUALITY_FROZEN, ShelfState


class QueryStage:
    def __init__(self, query: Query) -> None:
        self._query = query

    def handle(self, event: Event) -> list[Event]:
        self._query.shelves.handle(event)
        if event.HasField("frame"):
            result = FrameResult(camera=event.camera, frame=event.frame, states=[one.state for one in event.shelves])
            for state in result.states:
                self._review(event, state, result)
            self._query.results.keep(result)
        return [event]

    def _review(self, event: Event, state: ShelfState, result: FrameResult) -> None:
        """A frame that is no newer than the review revises the figures, and raises nothing."""
        query, frame, at_ms = self._query, event.frame, to_ms(event.frame.captured_at)
        inspection = self._inspection(event, state)

        def step(docket: Docket) -> None:
            review = docket.review
            if not review.frame_id or (at_ms > to_ms(review.captured_at) and not frame.late):
                inspection.carry_out(docket)
            elif event.restoring or review.frame_id == frame.id:
                if event.restoring and review.layout.frame_id == frame.id and frame.HasField("placement"):
                    inspection.pin_again(review)
                return
            review.first_frame_ms = min(review.first_frame_ms or at_ms, at_ms)
            if review.camera == event.camera:
                review.heard_ms = query.clock()
                end_silence(docket)

        review = query.reviews.amend(state.shelf, at_ms, step)
        if review.frame_id == frame.id:
            layout, counts = review.layout, tally(review.layout, awaited_products(review), review.restocked_after_s)
            result.findings.extend(open_findings(review))
        else:
            layout = inspection.in_the_past(review)
            counts = tally(layout, (), {})
        result.layouts.append(layout)
        # A frozen camera is as good as offline.
        if frame.quality != QUALITY_FROZEN:
            store = query.library.stores.get(Address.parse(state.shelf).store_id)
            query.totals.record(store, Address.parse(state.shelf), Address.parse(event.camera).name, at_ms, counts)

    def _inspection(self, event: Event, state: ShelfState) -> Inspection:
        find = self._query.library.catalog.lookup(event.company)
        planogram = self._query.planning.at(state.shelf, to_ms(event.frame.captured_at))
        names = {}
        for row in planogram.rows:
            for number, position in reversed(list(enumerate(row.positions))):
                position.product_id = counts_as(find, position.product_id)
                names[position.product_id] = position.name
                if not position.product_id:
                    del row.positions[number]

        def name_of(product_id: str) -> str:
            return product_id and (find(product_id).name or names.get(product_id) or product_id)

        expectations = Expectations(planogram, partial(counts_as, find), lambda one: bool(find(one).pack_shot_keys))
        return Inspection(event.frame, state, expectations, name_of)
