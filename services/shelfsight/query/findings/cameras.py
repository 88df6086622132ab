"""Camera trouble: silent, blocked, dark and moved."""

from collections.abc import Collection

import numpy as np

from shelfsight.core.geometry import as_boxes, covered_shares
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import Address
from shelfsight.core.times import to_ms, to_timestamp
from shelfsight.query.findings.docket import Docket
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.findings_pb2 import FINDING_KIND_CAMERA_BLOCKED as BLOCKED
from shelfsight.v1.findings_pb2 import FINDING_KIND_CAMERA_DARK as DARK
from shelfsight.v1.findings_pb2 import FINDING_KIND_CAMERA_MOVED as MOVED
from shelfsight.v1.findings_pb2 import FINDING_KIND_CAMERA_SILENT as SILENT
from shelfsight.v1.findings_pb2 import FINDING_KIND_UNSPECIFIED, RESOLUTION_SUPERSEDED, Finding, FindingKind
from shelfsight.v1.review_pb2 import Review

CAMERA_KINDS = (SILENT, BLOCKED, DARK, MOVED)

_TROUBLES = {
    shelf_pb2.QUALITY_DARK: (DARK, "The picture is dark while the store is open"),
    shelf_pb2.QUALITY_BLOWN_OUT: (BLOCKED, "Glare hides the shelf"),
    shelf_pb2.QUALITY_BLURRED: (BLOCKED, "The picture is blurred, or the lens is covered"),
    shelf_pb2.QUALITY_SMEARED: (BLOCKED, "The lens is smeared or fogged"),
    shelf_pb2.QUALITY_MOVED: (BLOCKED, "The picture shows something other than the shelf"),
    shelf_pb2.QUALITY_FROZEN: (SILENT, "It keeps sending the same picture"),
}
_OBSTRUCTED = BLOCKED, "Something has been left in front of the shelf"
_TITLES = {
    SILENT: "Check the power and network of {}",
    BLOCKED: "Clear the view of {}",
    DARK: "Check the lights at {}",
    MOVED: "Point {} back at its shelf",
}
_FRAMES_BORNE = {DARK: 1, SILENT: 1, BLOCKED: 2}
"""Two passers-by in a row are no trouble."""
_OBSTRUCTED_SHARE = 0.3
_SAME_RANGE_SHARE = 0.8
_UNHEARD = "unheard"


def check_picture(docket: Docket, frame: Frame) -> None:
    """While a store is closed its lights go out and its cages stand about, so trouble neither begins nor ends."""
    review, whole = docket.review, as_boxes([0, 0, frame.width, frame.height])
    is_obstructed = np.any(covered_shares(whole, to_boxes(frame.obstructions)) > _OBSTRUCTED_SHARE)
    kind, detail = _TROUBLES.get(frame.quality, _OBSTRUCTED if is_obstructed else (FINDING_KIND_UNSPECIFIED, ""))
    if kind and not frame.store_open:
        review.ClearField("trouble")
        return
    if kind != review.trouble:
        review.trouble, review.troubled_frames, review.troubled_since_ms = kind, 0, docket.at_ms
    review.troubled_frames += 1
    if not kind:
        for other in _FRAMES_BORNE:
            docket.settle(other, "")
    elif review.troubled_frames > _FRAMES_BORNE[kind]:
        for other in _FRAMES_BORNE.keys() - {kind}:
            docket.settle(other, "", RESOLUTION_SUPERSEDED)
        docket.report("", _draft(docket, kind, detail, review.troubled_since_ms))


def report_silence(docket: Docket, camera: str, minutes: float) -> None:
    detail = f"It has sent nothing for over {minutes:g} minutes of opening time"
    docket.supersede(SILENT)
    docket.report(_UNHEARD, _draft(docket, SILENT, detail, docket.review.heard_ms, camera))


def is_known_silent(review: Review) -> bool:
    return any((one.finding.kind, one.subject) == (SILENT, _UNHEARD) for one in review.concerns)


def end_silence(docket: Docket) -> None:
    docket.settle(SILENT, _UNHEARD)


def report_move(docket: Docket, products_before: Collection[str]) -> None:
    if not docket.concerns(MOVED):
        docket.review.products_before_move[:] = sorted(products_before)
    detail = "It shows another view. If that is intended, mark the shelf as rearranged."
    docket.report("", _draft(docket, MOVED, detail, docket.at_ms))


def has_moved(docket: Docket) -> bool:
    return any(not finding.resolution for finding in docket.concerns(MOVED).values())


def check_return(docket: Docket, products: Collection[str]) -> None:
    """A camera is back when it sees what it used to, from whatever angle."""
    before, moved = set(docket.review.products_before_move), docket.concerns(MOVED).get("")
    is_known = moved is not None and to_ms(moved.opened_at) < docket.at_ms
    if is_known and before and len(before.intersection(products)) >= _SAME_RANGE_SHARE * len(before):
        docket.settle(MOVED, "")
        docket.review.ClearField("products_before_move")


def _draft(docket: Docket, kind: FindingKind.ValueType, detail: str, since_ms: int, camera: str = "") -> Finding:
    title = _TITLES[kind].format(f"camera {camera or Address.parse(docket.review.camera).name}")
    return Finding(kind=kind, title=title, detail=detail, first_seen=to_timestamp(since_ms))
