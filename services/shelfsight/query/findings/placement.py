"""Packs that are out of place, differences from the planogram, and packs with no name."""

from collections.abc import Iterator, Sequence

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
_LASTING_FRAMES = 3
_MOST_LINES = 30


def check_misplaced(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    positions = {position.id: position for position in positions_of(layout)}
    for subject, finding in docket.concerns(MISPLACED).items():
        position = positions.get(subject)
        if position is None or (position.standing == layout_pb2.STANDING_RIGHT and _is_same(position, finding)):
            docket.settle(MISPLACED, subject, findings_pb2.RESOLUTION_SUPERSEDED)
        elif position.standing in (layout_pb2.STANDING_RIGHT, layout_pb2.STANDING_EMPTY):
            docket.settle(MISPLACED, subject)
    for position in (position for row in layout.rows for position in _strays(row)):
        if position.sightings >= CONFIRMING_FRAMES and to_ms(position.since) > docket.review.reset_ms:
            belongs = position.expected_product_id
            reason = f"{name_of(belongs)} belongs here" if belongs else "not in the planogram"
            draft = Finding(
                kind=MISPLACED,
                product_id=position.product_id,
                expected_product_id=belongs,
                title=f"Put back {name_of(position.product_id)}",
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
    unknown = [one for one in positions_of(layout) if one.standing == layout_pb2.STANDING_UNKNOWN]
    lasting = [one for one in unknown if one.sightings >= _LASTING_FRAMES]
    if not lasting:
        docket.settle(kind, "")
    elif any(not one.hidden for one in lasting):
        title = f"Label {counted(len(lasting), 'unknown pack')}"
        docket.report("", _summary(kind, title, where(layout, lasting), lasting, layout))


def _strays(row: Row) -> Iterator[Position]:
    wrong = [one for one in row.positions if one.standing in _OUT_OF_PLACE and not is_in_doubt(one)]
    if len(wrong) <= max(_MOST_STRAYS, _MOST_STRAY_SHARE * len(row.positions)):
        planned = {one.expected_product_id for one in row.positions}
        # One more facing of the row's own product is a difference from the planogram, but no stray.
        yield from (
            one for one in wrong if not one.hidden and (one.expected_product_id or one.product_id not in planned)
        )


def _is_same(position: Position, finding: Finding) -> bool:
    """The pack has stayed, and is now held to belong."""
    return position.product_id == finding.product_id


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
