"""Packs that a shopper has left out of place."""

from collections import Counter

from shelfsight.core.times import to_ms
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.shortages import CONFIRMING_FRAMES
from shelfsight.query.findings.wording import NameOf, Whereabouts
from shelfsight.query.structure.layouts import positions_of
from shelfsight.query.structure.learning import SURE_CONFIDENCE
from shelfsight.v1 import findings_pb2, layout_pb2
from shelfsight.v1.findings_pb2 import FINDING_KIND_MISPLACED as MISPLACED
from shelfsight.v1.findings_pb2 import Finding
from shelfsight.v1.layout_pb2 import Layout, Position, Row

_OUT_OF_PLACE = (layout_pb2.STANDING_WRONG, layout_pb2.STANDING_EXTRA)
_MOST_STRAYS, _MOST_STRAY_SHARE = 2, 0.3
"""In one row. More than both is another arrangement, and no shopper's doing."""


def check_misplaced(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    positions, whereabouts = {position.id: position for position in positions_of(layout)}, Whereabouts(layout)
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
            detail=f"{whereabouts.of([position])}: {reason}",
            facings=1,
            boxes=[position.box],
            first_seen=position.since,
        )
        docket.report(position.id, draft)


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
            and one.confidence >= SURE_CONFIDENCE
            and one.sightings >= CONFIRMING_FRAMES
            and to_ms(one.since) > reset_ms
        )

    strays = [one for one in row.positions if one.intruder_id or is_foreign(one)]
    is_flood = len(strays) > max(_MOST_STRAYS, _MOST_STRAY_SHARE * len(row.positions))
    return [] if is_flood else [one for one in strays if not one.hidden]


def _has_gone(product_id: str, position: Position) -> bool:
    is_unlike = bool(position.shortfalls) and product_id not in (position.product_id, *position.shortfalls)
    return is_unlike or position.standing in (layout_pb2.STANDING_RIGHT, layout_pb2.STANDING_EMPTY)
