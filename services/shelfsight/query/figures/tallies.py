"""What one frame adds to the figures, product by product."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from shelfsight.query.structure.layouts import positions_of
from shelfsight.query.structure.stock import Presence, Stock, stocks_of
from shelfsight.v1.layout_pb2 import STANDING_RIGHT, STANDING_UNKNOWN, Layout

NAMELESS = ""
"""Stands for the packs that have no name. Every frame has a tally for it, which also counts the frame itself."""
WIDTH_UNITS = 10_000
"""In the width of a photo."""

LASTING = (
    "watched",
    *("present", "absent", "presence_hidden", "presence_unknown"),
    *("facings", "facings_hidden", "width", "width_hidden"),
    *("right", "wrong", "planned_hidden", "planned_unknown"),
)
"""Counts that hold until the next frame, and so are totalled as counts times seconds."""
MOMENTARY = ("restocks", "restock_s")

Tallies = Mapping[str, Counter[str]]

_PRESENCES = {
    Presence.PRESENT: "present",
    Presence.ABSENT: "absent",
    Presence.HIDDEN: "presence_hidden",
    Presence.UNKNOWN: "presence_unknown",
}


def tally(layout: Layout, awaited: Collection[str], restocked_after_s: Mapping[str, int]) -> Tallies:
    """`awaited` products are expected even if they have no place left."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter, {NAMELESS: Counter(watched=1)})
    in_sight = any(not position.hidden for position in positions_of(layout))
    for product_id, stock in (dict.fromkeys(awaited, Stock()) | stocks_of(layout)).items():
        # Until a pack has settled, nothing else is expected in its place.
        if stock.places or product_id in awaited or any(one.standing == STANDING_RIGHT for one in stock.facings):
            tallies[product_id][_PRESENCES[stock.presence if in_sight else Presence.HIDDEN]] = 1
    for position in positions_of(layout):
        hidden = "_hidden" if position.hidden else ""
        if position.product_id or position.standing == STANDING_UNKNOWN:
            tallies[position.product_id][f"facings{hidden}"] += 1
            width = (position.box.right - position.box.left) * WIDTH_UNITS // layout.width
            tallies[position.product_id][f"width{hidden}"] += 0 if position.level else width
        if position.planned:
            verdicts = {STANDING_RIGHT: "right", STANDING_UNKNOWN: "planned_unknown"}
            verdict = "planned_hidden" if position.hidden else verdicts.get(position.standing, "wrong")
            tallies[position.expected_product_id][verdict] += 1
    for product_id, seconds in restocked_after_s.items():
        tallies[product_id].update(restocks=1, restock_s=seconds)
    return tallies
