"""Out of stock and low stock. Both need bare shelf, seen twice."""

from collections.abc import Sequence

from shelfsight.core.times import SECOND_MS, to_ms
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.wording import NameOf, Whereabouts
from shelfsight.query.structure.stock import Stock, stocks_of
from shelfsight.v1.findings_pb2 import FINDING_KIND_LOW_STOCK as LOW
from shelfsight.v1.findings_pb2 import FINDING_KIND_OUT_OF_STOCK as OUT
from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM, RESOLUTION_SUPERSEDED, Finding, FindingKind
from shelfsight.v1.layout_pb2 import STANDING_MISSING, STANDING_RIGHT, Layout, Position

CONFIRMING_FRAMES = 2
_LOW_SHARE = 0.5
"""Of a product's places, that are bare."""


def check_shortages(docket: Docket, layout: Layout, name_of: NameOf) -> None:
    """A product that is out stays so until it is seen, even if its places are lost from view or filled with others."""
    stocks, out, low = stocks_of(layout), docket.concerns(OUT), docket.concerns(LOW)
    where = Whereabouts(layout)
    for product_id in sorted({*out, *low, *(name for name, stock in stocks.items() if stock.bare)}):
        stock = stocks.get(product_id, Stock())
        bare = [place for place in stock.bare if place.sightings >= CONFIRMING_FRAMES]
        in_sight = any(not place.hidden for place in bare)
        if product_id in out and _is_back(stock):
            if out[product_id].resolution != RESOLUTION_FALSE_ALARM:
                waited_ms = docket.at_ms - to_ms(out[product_id].first_seen)
                docket.review.restocked_after_s[product_id] = waited_ms // SECOND_MS
            docket.settle(OUT, product_id)
        elif layout.planogram_version and not stock.places:
            docket.settle(OUT, product_id, RESOLUTION_SUPERSEDED)
        elif in_sight and _is_out(stock, bare):
            docket.settle(LOW, product_id, RESOLUTION_SUPERSEDED)
            docket.report(product_id, _draft(OUT, f"Restock {name_of(product_id)}", product_id, stock, where))
        if product_id in docket.concerns(OUT):
            continue
        if not stock.places:
            docket.settle(LOW, product_id, RESOLUTION_SUPERSEDED)
        elif len(stock.bare) < _LOW_SHARE * len(stock.places):
            docket.settle(LOW, product_id)
        elif in_sight and stock.facings and len(bare) >= _LOW_SHARE * len(stock.places):
            docket.report(product_id, _draft(LOW, f"Top up {name_of(product_id)}", product_id, stock, where))


def _is_back(stock: Stock) -> bool:
    """A pack elsewhere on the shelf may be a slip in naming, until it has been seen again."""
    return any(
        not facing.hidden and (facing.standing == STANDING_RIGHT or facing.sightings >= CONFIRMING_FRAMES)
        for facing in stock.facings
    )


def _is_out(stock: Stock, bare: Sequence[Position]) -> bool:
    """Its other places must plainly hold something else."""
    filled = [place for place in stock.places if place not in bare]
    return not stock.facings and all(not place.hidden and _rules_out(place) for place in filled)


def _rules_out(place: Position) -> bool:
    is_unlike = bool(place.shortfalls) and place.expected_product_id not in place.shortfalls
    return place.standing == STANDING_MISSING or bool(place.intruder_id) or is_unlike


def _draft(kind: FindingKind.ValueType, title: str, product_id: str, stock: Stock, where: Whereabouts) -> Finding:
    left = len(stock.places) - len(stock.bare) if kind == LOW else 0
    remains = (
        f"{left or 'none'} of {len(stock.places)} facings left" if stock.places[1:] else "its only facing has gone"
    )
    return Finding(
        kind=kind,
        product_id=product_id,
        title=title,
        detail=f"{where.of(stock.bare)}: {remains}",
        facings=left,
        expected_facings=len(stock.places),
        boxes=[place.box for place in stock.bare],
        first_seen=max((place.since for place in (stock.bare if left else stock.places)), key=to_ms),
    )
