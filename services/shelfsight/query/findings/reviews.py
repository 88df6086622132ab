"""Shelves' reviews: kept in the state, copied to the records, and published as a log of findings."""

from collections.abc import Callable

from shelfsight.core.errors import NotFoundError
from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs, State, WatchableState
from shelfsight.core.times import to_timestamp
from shelfsight.core.updates import copied, read, read_all, update
from shelfsight.query.change_log import ChangeLog
from shelfsight.query.findings.docket import Docket, open_findings
from shelfsight.query.glances import Glances
from shelfsight.query.structure.layouts import positions_of
from shelfsight.query.structure.stock import stocks_of
from shelfsight.v1 import layout_pb2
from shelfsight.v1.findings_pb2 import FINDING_KIND_OUT_OF_STOCK, RESOLUTION_FALSE_ALARM, Finding, Overview
from shelfsight.v1.layout_pb2 import Layout
from shelfsight.v1.review_pb2 import FindingBatch, Review

_FOLDER = "reviews"


class Reviews:
    def __init__(self, state: WatchableState, blobs: Blobs) -> None:
        self._state = state
        self._blobs = blobs
        self._headers = Glances(state, _FOLDER, self._header)
        self._overviews = Glances(state, _FOLDER, self._overview_unless_retired)
        self.log = ChangeLog(blobs, "finding-events", FindingBatch)

    def find(self, shelf: str) -> Review:
        """Empty for a shelf that no frame has shown."""
        return read(self._state, f"{_FOLDER}/{shelf}", Review)

    def get(self, shelf: str) -> Review:
        if not (review := self.find(shelf)).shelf:
            raise NotFoundError(shelf, "no frame has shown this shelf")
        return review

    def headers(self, company: str, store: str = "") -> list[Review]:
        """Reviews without their layouts and spots, which makes them quick to list. Do not edit them."""
        return [header for _, header in self._headers.of(company, store)]

    def companies(self) -> list[str]:
        return sorted({key.split("/")[1] for key in self._state.keys(_FOLDER)})

    def layout(self, shelf: str) -> Layout:
        return self.get(shelf).layout

    def overview(self, shelf: str) -> Overview:
        return overview_of(self.get(shelf))

    def overviews(self, company: str, store: str = "") -> list[Overview]:
        """Do not edit them."""
        return [overview for _, overview in self._overviews.of(company, store) if overview]

    def amend(self, shelf: str, at_ms: int, step: Callable[[Docket], object]) -> Review:
        """Commits what `step` changes together with its events, and then publishes those. It may run more than once.

        Frames, staff and the watch for silence all write here. Whoever comes next finishes what a crash has cut off.
        """
        key, company = f"{_FOLDER}/{shelf}", Address.parse(shelf).company

        def change(review: Review) -> None:
            if not review.serial:
                review.CopyFrom(read(self._blobs, key, Review))
            before, docket = copied(review), Docket(review, at_ms)
            step(docket)
            if docket.events:
                review.outbox.add(id=docket.events[0].id, events=docket.events, offered_at=self.log.length(company))
            review.serial += review != before

        review = update(self._state, key, Review, change)
        _keep_newer(self._blobs, key, review)
        for batch in review.outbox:
            for event in batch.events:
                self._record(event.finding)
            self.log.append(company, batch)
        if published := {batch.id for batch in review.outbox}:
            update(self._state, key, Review, lambda present: _clear_outbox(present, published))
        return review

    def restore(self) -> None:
        """From the records, for a state that has been lost or has fallen behind them."""
        for review in read_all(self._blobs, _FOLDER, Review):
            _keep_newer(self._state, f"{_FOLDER}/{review.shelf}", review)

    def _header(self, shelf: str) -> Review:
        review = self.find(shelf)
        review.ClearField("layout")
        review.ClearField("spots")
        # Only a copy lets go of the cleared fields' memory.
        return copied(review)

    def _overview_unless_retired(self, shelf: str) -> Overview | None:
        return None if (review := self.find(shelf)).retired else overview_of(review)

    def _record(self, finding: Finding) -> None:
        def change(recorded: Finding) -> None:
            if finding.revision > recorded.revision:
                recorded.CopyFrom(finding)

        update(self._blobs, finding_key(finding.id), Finding, change)


def finding_key(finding_id: str) -> str:
    """By store and UTC day, with which its own name begins."""
    address = Address.parse(finding_id)
    return f"findings/{address.store_id}/{address.name[:8]}/{address.name}"


def overview_of(review: Review) -> Overview:
    positions, stocks = list(positions_of(review.layout)), stocks_of(review.layout)
    standings = [position.standing for position in positions]
    present = {name for name, stock in stocks.items() if stock.places and stock.facings}
    expected = {name for name, stock in stocks.items() if stock.places} | awaited_products(review)
    planned = [position.standing for position in positions if position.planned and (position.id or not position.hidden)]
    return Overview(
        shelf=review.shelf,
        camera=review.camera,
        frame_id=review.frame_id,
        captured_at=review.captured_at,
        quality=review.quality,
        heard_at=to_timestamp(review.heard_ms),
        expected_products=len(expected),
        present_products=len(present),
        facings=sum(len(stock.facings) for stock in stocks.values()) + standings.count(layout_pb2.STANDING_UNKNOWN),
        unknown_facings=standings.count(layout_pb2.STANDING_UNKNOWN),
        empty_positions=standings.count(layout_pb2.STANDING_EMPTY),
        planned_positions=len(planned) - planned.count(layout_pb2.STANDING_UNKNOWN),
        right_positions=planned.count(layout_pb2.STANDING_RIGHT),
        findings=open_findings(review),
    )


def awaited_products(review: Review) -> set[str]:
    """Those that are out of stock. They stay expected even when their places have gone."""
    findings = (concern.finding for concern in review.concerns)
    return {
        one.product_id
        for one in findings
        if one.kind == FINDING_KIND_OUT_OF_STOCK and one.resolution != RESOLUTION_FALSE_ALARM
    }


def _keep_newer(store: State, key: str, review: Review) -> None:
    update(store, key, Review, lambda kept: kept.CopyFrom(review) if review.serial > kept.serial else None)


def _clear_outbox(review: Review, published: set[str]) -> None:
    while review.outbox and review.outbox[0].id in published:
        del review.outbox[0]
