"""Packs that are out of place, differences from the planogram, and packs with no name."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from shelfsight.core.times import to_ms
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.shortages import CONFIRMING_FRAMES
from shelfsight.query.findings.wording import NameOf, counted, differences, where
from shelfsight.query.structure.layouts import positions_of
from shelfsight.query.structure.stock import is_in_doubt
from shelfsight.v1 import findings_pb2, layout_pb2
from shelfsight.v1.findings_pb2 import FINDING_KIND_MISPLACED as MISPLACED
from shelfsight.v1.findings_pb2 import Finding, FindingKind
from shelfsight.v1.layout_pb2 import Layout, Position, Row

_OUT_OF_PLACE = (layout_pb2.STANDING_WRONG, layout_pb2.STANDING_EXTRA)
_DIFFERENT = (*_OUT_OF_PLACE, layout_pb2.STANDING_MISSING)
_MOST_STRAYS, _MOST_STRAY_SHARE = 2, 0.3
"""In one row. More than both is another arrangement, and no shopper's doing."""
_SURE_CONFIDENCE = 0.8
_LEAST_ROW, _LEAST_HEIGHT_SHARE = 3, 0.45
_LASTING_FRAMES = 3
_MOST_LINES = 30


def check_misplaced(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    positions = {position.id: position for position in positions_of(layout)}
    for subject, finding in docket.concerns(MISPLACED).items():
        position = positions.get(subject)
        if position is None or (position.expected_product_id == finding.product_id and not position.intruder_id):
            docket.settle(MISPLACED, subject, findings_pb2.RESOLUTION_SUPERSEDED)
        elif not position.intruder_id and _has_gone(finding.product_id, position):
            docket.settle(MISPLACED, subject)
    for position in (position for row in layout.rows for position in _strays(row, docket.review.reset_ms)):
        stray, belongs = position.intruder_id or position.product_id, position.expected_product_id
        reason = f"{name_of(belongs)} belongs here" if belongs else "not in the planogram"
        draft = Finding(
            kind=MISPLACED,
            product_id=stray,
            expected_product_id=belongs,
            title=f"Put back {name_of(stray)}",
            detail=f"{where(layout, [position])}: {reason}",
            facings=1,
            boxes=[position.box],
            first_seen=position.since,
        )
        docket.report(position.id, draft)


def check_planogram(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    """One finding for the shelf. Gaps and misplaced packs have their own."""
    kind, strays = findings_pb2.FINDING_KIND_PLANOGRAM_MISMATCH, docket.concerns(MISPLACED)
    if not layout.planogram_version:
        docket.supersede(kind)
        return
    wrong = [
        position
        for position in positions_of(layout)
        if position.standing in _DIFFERENT and not is_in_doubt(position) and position.id not in strays
        if position.id or not position.hidden
    ]
    # A position that is missing has no sightings of its own.
    age = max((position.sightings for position in positions_of(layout)), default=0)
    lasting = [position for position in wrong if (position.sightings or age) >= _LASTING_FRAMES]
    if not wrong:
        docket.settle(kind, "")
    elif lasting:
        lines = differences(layout, lasting, name_of)
        lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
        title = f"Set {counted(len(lasting), 'position')} as the planogram has it"
        docket.report("", _summary(kind, title, "\n".join(lines), lasting, layout))


def check_unknown(docket: Docket, layout: Layout) -> None:
    """One finding for the shelf."""
    kind = findings_pb2.FINDING_KIND_UNKNOWN_PRODUCT
    lasting = [one for row in layout.rows for one in _unknown_packs(row) if one.sightings >= _LASTING_FRAMES]
    if not lasting:
        docket.settle(kind, "")
    elif any(not one.hidden for one in lasting):
        title = f"Label {counted(len(lasting), 'unknown pack')}"
        docket.report("", _summary(kind, title, where(layout, lasting), lasting, layout))


def _strays(row: Row, reset_ms: int) -> list[Position]:
    """Packs that were seen to arrive, and lone ones that are plainly foreign to the row's planogram."""
    planned = {one.expected_product_id for one in row.positions}
    facings = Counter(one.product_id for one in row.positions)

    def is_foreign(one: Position) -> bool:
        return (
            (one.planned or one.standing == layout_pb2.STANDING_EXTRA)
            and one.standing in _OUT_OF_PLACE
            and one.product_id in one.shortfalls
            and planned.isdisjoint(one.shortfalls)
            and facings[one.product_id] == 1
            and one.confidence >= _SURE_CONFIDENCE
            and one.sightings >= CONFIRMING_FRAMES
            and to_ms(one.since) > reset_ms
        )

    strays = [one for one in row.positions if one.intruder_id or is_foreign(one)]
    is_flood = len(strays) > max(_MOST_STRAYS, _MOST_STRAY_SHARE * len(row.positions))
    return [] if is_flood else [one for one in strays if not one.hidden]


def _has_gone(product_id: str, position: Position) -> bool:
    is_unlike = bool(position.shortfalls) and product_id not in (position.product_id, *position.shortfalls)
    return is_unlike or position.standing in (layout_pb2.STANDING_RIGHT, layout_pb2.STANDING_EMPTY)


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
