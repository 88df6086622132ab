"""Findings as staff meet them: an open one is a task."""

import heapq
from collections.abc import Iterator

from shelfsight.core.errors import ConflictError, InputError, NotFoundError
from shelfsight.core.names import Address, tidied
from shelfsight.core.ports import Blobs
from shelfsight.core.times import DAY_MS, Clock, to_datetime, to_ms
from shelfsight.core.updates import read
from shelfsight.query.findings.docket import Docket, open_findings, urgency
from shelfsight.query.findings.reviews import Reviews, finding_key
from shelfsight.query.findings.wording import resolution_name
from shelfsight.query.structure.learning import expect
from shelfsight.v1 import findings_pb2
from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM, RESOLUTION_NONE_IN_STOCK, Finding, Resolution

_SHORTAGES = (findings_pb2.FINDING_KIND_OUT_OF_STOCK, findings_pb2.FINDING_KIND_LOW_STOCK)
_LONGEST_NOTE = 2000
_MOST_DAYS_LISTED_APART = 62


class Tasks:
    def __init__(self, reviews: Reviews, blobs: Blobs, clock: Clock) -> None:
        self._reviews = reviews
        self._blobs = blobs
        self._clock = clock

    def open(self, company: str, store: str = "") -> list[Finding]:
        """The most urgent kind first, and then the oldest."""
        return sorted(
            (one for review in self._reviews.headers(company, store) for one in open_findings(review)), key=urgency
        )

    def get(self, finding_id: str) -> Finding:
        if not (finding := read(self._blobs, finding_key(finding_id), Finding)).id:
            raise NotFoundError(finding_id, "no such finding")
        return finding

    def between(
        self, company: str, store: str = "", start_ms: int = 0, end_ms: int | None = None, after_id: str = ""
    ) -> Iterator[Finding]:
        """Open and closed, store by store, in the order in which they opened."""
        first, last = (f"{to_datetime(at_ms):%Y%m%d}" for at_ms in (start_ms, end_ms or 2**47))
        after = after_id and finding_key(after_id)
        for key in self._keys(company, store, start_ms, end_ms, after):
            if key > after and first <= key.split("/")[-2] <= last:
                finding = read(self._blobs, key, Finding)
                if start_ms <= to_ms(finding.opened_at) and (end_ms is None or to_ms(finding.opened_at) < end_ms):
                    yield finding

    def closed(self, company: str, store: str = "", limit: int = 50) -> list[Finding]:
        """The most recently opened first."""
        still_open = {finding_key(finding.id) for finding in self.open(company, store)}
        for start_ms in (self._clock() - DAY_MS, self._clock() - 7 * DAY_MS, 0):
            keys = (key for key in self._keys(company, store, start_ms) if key not in still_open)
            if len(newest := heapq.nlargest(limit, keys, key=lambda key: key.rpartition("/")[2])) == limit:
                break
        return [read(self._blobs, key, Finding) for key in newest]

    def close(self, finding_id: str, reason: Resolution.ValueType, author: str, note: str = "") -> Finding:
        """It is not raised again until the camera has seen it put right. Closing it twice alike does no harm."""
        finding, author = self.get(finding_id), tidied(author)
        if reason != RESOLUTION_FALSE_ALARM and (reason != RESOLUTION_NONE_IN_STOCK or finding.kind not in _SHORTAGES):
            raise InputError("reason", "expected false alarm, or for a product that is short, none in stock")
        if not author:
            raise InputError("author", "is required")
        if max(len(author), len(note)) > _LONGEST_NOTE:
            raise InputError("note", f"longer than the limit of {_LONGEST_NOTE:,} characters")

        def step(docket: Docket) -> None:
            for subject, own in docket.concerns(finding.kind).items():
                if own.id == finding.id and not own.resolution:
                    own.closed_by, own.note = author, note.strip()
                    docket.close(own, reason)
                    if reason == RESOLUTION_FALSE_ALARM:
                        _unlearn(docket, subject, own)

        self._reviews.amend(finding.shelf, self._clock(), step)
        if (finding := self.get(finding_id)).resolution != reason:
            raise ConflictError(finding_id, f"it is already closed, as {resolution_name(finding.resolution)}")
        return finding

    def _keys(
        self, company: str, store: str, start_ms: int, end_ms: int | None = None, after: str = ""
    ) -> Iterator[str]:
        """In order, with at least those of the period that follow `after`. A folder is listed when it is reached."""
        reviews = self._reviews.headers(company, store)
        # A silence is dated by this clock, which may be a little behind a camera's.
        first_ms = max(start_ms, min((review.first_frame_ms for review in reviews), default=0) - DAY_MS)
        last_ms = min(end_ms or 2**47, max([self._clock(), *(to_ms(one.captured_at) for one in reviews)]))
        midnights = range(first_ms // DAY_MS * DAY_MS, last_ms + 1, DAY_MS)
        is_short = len(midnights) <= _MOST_DAYS_LISTED_APART
        days = [f"/{to_datetime(midnight):%Y%m%d}" for midnight in midnights] if is_short else [""]
        for store_id in dict.fromkeys(Address.parse(review.shelf).store_id for review in reviews):
            for folder in (f"findings/{store_id}{day}" for day in days):
                if f"{folder}/" >= after[: len(folder) + 1]:
                    yield from self._blobs.keys(folder)


def _unlearn(docket: Docket, subject: str, finding: Finding) -> None:
    """The shelf's history was wrong about what belongs there."""
    for spot in docket.review.spots:
        position = spot.position
        if finding.kind == findings_pb2.FINDING_KIND_MISPLACED and position.id == subject:
            expect(spot, position.product_id, to_ms(docket.review.captured_at))
        elif finding.kind in _SHORTAGES and position.expected_product_id == subject != position.product_id:
            position.expected_product_id = ""
