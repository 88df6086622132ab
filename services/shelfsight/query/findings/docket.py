"""Opens, updates and closes one shelf's findings, once each."""

from shelfsight.core.names import Address, digest
from shelfsight.core.times import to_datetime, to_ms, to_timestamp
from shelfsight.v1 import findings_pb2
from shelfsight.v1.findings_pb2 import Finding, FindingEvent, FindingEventKind, FindingKind, Resolution
from shelfsight.v1.review_pb2 import Concern, Review

_SUMMARIES = (findings_pb2.FINDING_KIND_PLANOGRAM_MISMATCH, findings_pb2.FINDING_KIND_UNKNOWN_PRODUCT)
"""One finding covers the whole shelf, so closing it must not silence what goes wrong later."""


class Docket:
    """Edits the review, and collects the events that tell of it."""

    def __init__(self, review: Review, at_ms: int) -> None:
        self.review = review
        self.at_ms = at_ms
        self.events: list[FindingEvent] = []

    def concerns(self, kind: FindingKind.ValueType) -> dict[str, Finding]:
        """By subject. Those that staff have closed are included."""
        return {one.subject: one.finding for one in self.review.concerns if one.finding.kind == kind}

    def report(self, subject: str, draft: Finding) -> None:
        """`draft` says what the latest frame shows. It is news only if it differs in substance from what was said."""
        known = self.concerns(draft.kind).get(subject)
        if known and known.resolution and draft.kind in _SUMMARIES and draft.facings > known.facings:
            self.settle(draft.kind, subject, findings_pb2.RESOLUTION_SUPERSEDED)
            known = None
        if known is None:
            self._open(subject, self._pictured(draft))
        elif not known.resolution and _substance(known) != _substance(draft):
            kept = Finding(id=known.id, revision=known.revision, first_seen=known.first_seen, opened_at=known.opened_at)
            draft.ClearField("first_seen")
            known.CopyFrom(self._pictured(draft))
            known.MergeFrom(kept)
            self._tell(findings_pb2.FINDING_EVENT_KIND_UPDATED, known)

    def settle(
        self,
        kind: FindingKind.ValueType,
        subject: str,
        resolution: Resolution.ValueType = findings_pb2.RESOLUTION_FIXED,
    ) -> None:
        """Its cause has gone, so the same again will be a new finding."""
        for number, concern in enumerate(self.review.concerns):
            if (concern.finding.kind, concern.subject) == (kind, subject):
                if not concern.finding.resolution:
                    if resolution == findings_pb2.RESOLUTION_FIXED:
                        concern.finding.closed_frame_id = self.review.frame_id
                    self.close(concern.finding, resolution)
                del self.review.concerns[number]
                return

    def supersede(self, *kinds: FindingKind.ValueType) -> None:
        for kind in kinds:
            for subject in self.concerns(kind):
                self.settle(kind, subject, findings_pb2.RESOLUTION_SUPERSEDED)

    def close(self, finding: Finding, resolution: Resolution.ValueType) -> None:
        finding.resolution = resolution
        finding.closed_at.CopyFrom(to_timestamp(max(self.at_ms, to_ms(finding.opened_at))))
        self._tell(findings_pb2.FINDING_EVENT_KIND_CLOSED, finding)

    def _open(self, subject: str, finding: Finding) -> None:
        name = digest(finding.shelf, str(finding.kind), subject, str(self.at_ms))[:8]
        finding.id = f"{Address.parse(finding.shelf).store_id}/{to_datetime(self.at_ms):%Y%m%d-%H%M%S}-{name}"
        finding.opened_at.CopyFrom(to_timestamp(self.at_ms))
        self._tell(findings_pb2.FINDING_EVENT_KIND_OPENED, finding)
        self.review.concerns.append(Concern(subject=subject, finding=finding))

    def _pictured(self, draft: Finding) -> Finding:
        review = self.review
        draft.shelf, draft.camera, draft.frame_id = review.shelf, review.camera, review.frame_id
        draft.width, draft.height = review.width, review.height
        return draft

    def _tell(self, kind: FindingEventKind.ValueType, finding: Finding) -> None:
        finding.revision += 1
        event_id = digest(finding.id, str(finding.revision))
        self.events.append(FindingEvent(id=event_id, kind=kind, at=to_timestamp(self.at_ms), finding=finding))


def open_findings(review: Review) -> list[Finding]:
    return sorted((one.finding for one in review.concerns if not one.finding.resolution), key=urgency)


def urgency(finding: Finding) -> str:
    return f"{finding.kind:02}{to_ms(finding.opened_at):015}{finding.id}"


def _substance(finding: Finding) -> tuple[str, str, str, int, int]:
    return finding.title, finding.product_id, finding.expected_product_id, finding.facings, finding.expected_facings
