"""Notices cameras that have stopped sending. No frame can tell of that, so it goes by the clock."""

from functools import cache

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
    store_of = cache(stores.get)

    def is_overdue(review: Review) -> bool:
        times = np.array([max(review.heard_ms, listening_since_ms), now_ms])
        if review.retired or now_ms - times[0] <= minutes * MINUTE_MS:
            return False
        return bool(np.ptp(open_time_ms(store_of(Address.parse(review.shelf).store_id), times)) > minutes * MINUTE_MS)

    def step(docket: Docket) -> None:
        review = docket.review
        if not is_overdue(review):
            return
        camera = _camera_of(review, store_of(Address.parse(review.shelf).store_id), now_ms)
        if not camera:
            docket.supersede(*sorted({concern.finding.kind for concern in review.concerns}))
            review.retired = True
        elif review.leads_camera and not is_known_silent(review):
            report_silence(docket, camera, minutes)

    for review in (review for company in reviews.companies() for review in reviews.headers(company)):
        if review.outbox or is_overdue(review):
            reviews.amend(review.shelf, now_ms, step)


def _camera_of(review: Review, store: Store, now_ms: int) -> str:
    """The one that should be showing the shelf. There is none if its camera has been given other shelves instead."""
    shelf = Address.parse(review.shelf).name
    cameras = {Address.parse(review.camera).name, *(outline.camera for outline in store.outlines)}
    outlines = (outline for camera in sorted(cameras) for outline in outlines_in_force(store, camera, now_ms))
    return next((outline.camera for outline in outlines if outline.shelf == shelf), "")
