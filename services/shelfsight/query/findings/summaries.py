"""The findings of which a shelf has one each: its differences from the planogram, and its packs with no name."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from shelfsight.core.geometry import areas, best_ious, intersections
from shelfsight.core.messages import to_boxes
from shelfsight.core.times import to_ms
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.wording import NameOf, Whereabouts, counted, differences
from shelfsight.query.structure.layouts import positions_of
from shelfsight.query.structure.learning import SURE_CONFIDENCE
from shelfsight.query.structure.stock import is_in_doubt
from shelfsight.v1 import findings_pb2, layout_pb2
from shelfsight.v1.findings_pb2 import Finding, FindingKind
from shelfsight.v1.layout_pb2 import Layout, Position, Row

_LASTING_FRAMES = 3
_LEAST_ROW, _LEAST_HEIGHT_SHARE = 3, 0.45
_MOST_OVERLAP_SHARE = 0.3
_SAME_BOX_IOU = 0.5
_MOST_LINES = 30


def check_planogram(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    """Gaps and misplaced packs have their own findings. A doubt neither opens this one nor closes it."""
    kind, review = findings_pb2.FINDING_KIND_PLANOGRAM_MISMATCH, docket.review
    if not layout.planogram_version:
        docket.supersede(kind)
        return
    strays = docket.concerns(findings_pb2.FINDING_KIND_MISPLACED)
    wrong = [position for row in layout.rows for position in _plain_differences(row) if position.id not in strays]
    review.off_plan_frames = review.off_plan_frames + 1 if wrong else 0
    lasting = [position for position in wrong if (position.sightings or review.off_plan_frames) >= _LASTING_FRAMES]
    if lasting and review.off_plan_frames >= _LASTING_FRAMES:
        lines = differences(layout, lasting, name_of)
        lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
        title = f"Set {counted(len(lasting), 'position')} as the planogram has it"
        docket.report("", _summary(kind, title, "\n".join(lines), lasting, layout))
    elif not wrong and (known := docket.concerns(kind).get("")):
        doubts = to_boxes(one.box for one in positions_of(layout) if one.standing == layout_pb2.STANDING_WRONG)
        if np.all(best_ious(to_boxes(known.boxes), doubts) < _SAME_BOX_IOU):
            docket.settle(kind, "")


def check_unknown(docket: Docket, layout: Layout) -> None:
    kind = findings_pb2.FINDING_KIND_UNKNOWN_PRODUCT
    lasting = [one for row in layout.rows for one in _unknown_packs(row) if one.sightings >= _LASTING_FRAMES]
    if not lasting:
        docket.settle(kind, "")
    elif any(not one.hidden for one in lasting):
        title = f"Label {counted(len(lasting), 'unknown pack')}"
        docket.report("", _summary(kind, title, Whereabouts(layout).of(lasting), lasting, layout))


def _plain_differences(row: Row) -> Iterator[Position]:
    """An extra pack must have room of its own, or it may be a lid, a second box on one pack, or stock behind."""
    boxes = to_boxes(position.box for position in row.positions)
    overlaps = intersections(boxes, boxes).sum(1) / np.maximum(areas(boxes), 1) - 1
    for position, overlap in zip(row.positions, overlaps, strict=True):
        has_room = not position.level and overlap < _MOST_OVERLAP_SHARE
        if {
            layout_pb2.STANDING_WRONG: not is_in_doubt(position),
            layout_pb2.STANDING_MISSING: not position.hidden,
            layout_pb2.STANDING_EXTRA: has_room and position.confidence >= SURE_CONFIDENCE,
        }.get(position.standing):
            yield position


def _unknown_packs(row: Row) -> list[Position]:
    """A box with no name is more likely a poster if its row has few others, and a pack's lid if it is flat."""
    if len(row.positions) < _LEAST_ROW:
        return []
    least_height = _LEAST_HEIGHT_SHARE * median(one.box.bottom - one.box.top for one in row.positions)
    unknown = (one for one in row.positions if one.standing == layout_pb2.STANDING_UNKNOWN and not one.intruder_id)
    return [one for one in unknown if one.box.bottom - one.box.top >= least_height]


def _summary(
    kind: FindingKind.ValueType, title: str, detail: str, positions: Sequence[Position], layout: Layout
) -> Finding:
    seen = [position for position in positions if position.HasField("box")]
    return Finding(
        kind=kind,
        title=title,
        detail=detail,
        facings=len(positions),
        boxes=[position.box for position in seen],
        first_seen=min((position.since for position in seen), key=to_ms, default=layout.captured_at),
    )
