"""Notices cameras that have stopped sending. No frame can tell of that, so it goes by the clock."""

import numpy as np

from shelfsight.core.names import Address
from shelfsight.core.times import MINUTE_MS
from shelfsight.query.findings.cameras import is_known_silent, report_silence
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.reviews import Reviews
from shelfsight.records.stores import Stores, open_time_ms, outlines_in_force
from shelfsight.v1.records_pb2 import Store
from shelfsight.v1.review_pb2 import Review


def check_silence(reviews: Reviews, stores: Stores, now_ms: int, minutes: float, listening_since_ms: int = 0) -> None:
    """Only opening time counts, and only since this service has been there to hear."""
    described: dict[str, Store] = {}

    def store_of(review: Review) -> Store:
        store_id = Address.parse(review.shelf).store_id
        return described.get(store_id) or described.setdefault(store_id, stores.get(store_id))

    def is_overdue(review: Review) -> bool:
        heard_ms = max(review.heard_ms, listening_since_ms)
        if not review.leads_camera or now_ms - heard_ms <= minutes * MINUTE_MS or is_known_silent(review):
            return False
        return bool(np.ptp(open_time_ms(store_of(review), np.array([heard_ms, now_ms]))) > minutes * MINUTE_MS)

    def is_retired(review: Review) -> bool:
        outlines = outlines_in_force(store_of(review), Address.parse(review.camera).name, now_ms)
        return Address.parse(review.shelf).name not in {outline.shelf for outline in outlines}

    def step(docket: Docket) -> None:
        if is_overdue(docket.review) and is_retired(docket.review):
            docket.supersede(*{concern.finding.kind for concern in docket.review.concerns})
            docket.review.leads_camera = False
        elif is_overdue(docket.review):
            report_silence(docket, minutes)

    for review in (review for company in reviews.companies() for review in reviews.all(company)):
        if review.outbox or is_overdue(review):
            reviews.amend(review.shelf, now_ms, step)
