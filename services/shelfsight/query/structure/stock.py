"""A layout, product by product."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from shelfsight.query.structure.intruders import resembles
from shelfsight.query.structure.layouts import positions_of
from shelfsight.v1.layout_pb2 import STANDING_EMPTY, STANDING_UNKNOWN, STANDING_WRONG, Layout, Position


class Presence(Enum):
    PRESENT = auto()
    ABSENT = auto()
    HIDDEN = auto()
    UNKNOWN = auto()
    """A pack in its place has no name."""


@dataclass
class Stock:
    """`places` are where the product belongs, and `facings` where it stands. Either may be hidden.

    A pack that may be it under a look-alike's name, in its own place, is taken to be it.
    """

    places: list[Position] = field(default_factory=list)
    facings: list[Position] = field(default_factory=list)

    @property
    def bare(self) -> list[Position]:
        return [place for place in self.places if place.standing == STANDING_EMPTY]

    @property
    def presence(self) -> Presence:
        if any(not facing.hidden for facing in self.facings):
            return Presence.PRESENT
        if self.facings or any(place.hidden for place in self.places):
            return Presence.HIDDEN
        return Presence.UNKNOWN if any(map(is_in_doubt, self.places)) else Presence.ABSENT


def stocks_of(layout: Layout) -> dict[str, Stock]:
    stocks: dict[str, Stock] = defaultdict(Stock)
    for position in positions_of(layout):
        if position.expected_product_id:
            stocks[position.expected_product_id].places.append(position)
        if position.product_id:
            stocks[position.expected_product_id if is_in_doubt(position) else position.product_id].facings.append(
                position
            )
    return dict(stocks)


def is_in_doubt(position: Position) -> bool:
    """Whether a pack with another name, or with none, may after all be the one that belongs there."""
    is_unlike = position.intruder_id or (position.shortfalls and not resembles(position, position.expected_product_id))
    return position.standing in (STANDING_UNKNOWN, STANDING_WRONG) and not is_unlike
