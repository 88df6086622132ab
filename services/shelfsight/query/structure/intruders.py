"""Notices when another product takes a spot.

A name alone cannot tell. Look-alikes swap names now and then, some packs are always misnamed, and a pack may plainly
be foreign while its flavour is unknown. So each spot learns how its usual pack scores, and watches for a swing.
"""

from collections.abc import Mapping, MutableMapping

from shelfsight.query.structure.sight import UNLIKE
from shelfsight.v1.layout_pb2 import Position
from shelfsight.v1.review_pb2 import Spot

_LOOK_ALIKE_SHORTFALL = 0.08
_LEAST_LEAD = 0.02
_LEAST_SWING = 0.05
_TELLING_SWINGS = 0.22
"""Of two frames together. Raising it stops false alarms between flavours, and misses more of their swaps."""
_PLAIN_LEAD = 0.15
"""From here it does not matter that tracking takes it for the same pack."""
_PLAIN_SWING = 0.36
"""One such frame is enough for a pack that another frame has shown unclearly."""
_LEARNING_RATE = 0.3


def watch(spot: Spot) -> None:
    """Call it when the spot has just shown a pack."""
    position, usual = spot.position, spot.usual_shortfalls
    is_seen_again = position.sightings > 1 and position.track_id != spot.track_id
    if not position.shortfalls:
        if is_seen_again and spot.swing >= _PLAIN_SWING and position.product_id != position.expected_product_id:
            position.intruder_id = position.intruder_id or position.product_id
        return
    if position.intruder_id not in ("", *position.shortfalls) and position.expected_product_id in position.shortfalls:
        calm(spot)
    # The lead is the likeliest product's over the expected one, and the swing is how much that has grown.
    rival, lead = likeliest(position), shortfall(position.shortfalls, position.expected_product_id)
    swing = 0.0
    if position.expected_product_id and lead > _LEAST_LEAD:
        before = usual or {position.expected_product_id: 0}
        swing = lead - shortfall(before, position.expected_product_id) + shortfall(before, rival)
    if swing > _LEAST_SWING:
        is_told_apart = bool(position.product_id) or not resembles(position, position.expected_product_id)
        is_another = (is_told_apart and position.track_id != spot.track_id) or lead >= _PLAIN_LEAD
        is_telling = spot.swing + swing > _TELLING_SWINGS if spot.swing else is_seen_again and swing >= _PLAIN_SWING
        if position.intruder_id or (is_telling and is_another):
            is_named = position.product_id not in ("", position.expected_product_id)
            position.intruder_id = position.product_id if is_named else position.intruder_id or rival
        spot.swing, spot.swung_frames = swing, spot.swung_frames + 1
    elif not position.intruder_id or position.product_id == position.expected_product_id or not lead:
        calm(spot)
        _learn_usual(usual, position.shortfalls)


def calm(spot: Spot) -> None:
    spot.swing, spot.swung_frames, spot.position.intruder_id = 0, 0, ""


def resembles(position: Position, product_id: str) -> bool:
    return shortfall(position.shortfalls, product_id) < _LOOK_ALIKE_SHORTFALL


def likeliest(position: Position) -> str:
    return min(sorted(position.shortfalls), key=position.shortfalls.__getitem__)


def shortfall(shortfalls: Mapping[str, float], product_id: str) -> float:
    return shortfalls.get(product_id, UNLIKE)


def _learn_usual(usual: MutableMapping[str, float], seen: Mapping[str, float]) -> None:
    rate = _LEARNING_RATE if usual else 1
    for name in {*usual, *seen}:
        usual[name] = (1 - rate) * shortfall(usual, name) + rate * shortfall(seen, name)
        if usual[name] > 0.95 * UNLIKE:
            del usual[name]
