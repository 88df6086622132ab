"""What belongs in each spot, by the shelf's own history.

A spot expects the first product to settle in it. A shopper leaves one pack anywhere, whereas staff change a flavour, a
whole run or a row; so those teach it a new one.
"""

from collections.abc import Sequence
from itertools import groupby

from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.query.structure.sight import Sight
from shelfsight.v1.layout_pb2 import STANDING_EMPTY
from shelfsight.v1.review_pb2 import Spot

_SETTLING_FRAMES = 2
_OVERSTAY_MS = 3 * DAY_MS
"""A pack that staff have left for so long is where they want it."""
_RESET_SPOTS, _RESET_SHARE = 3, 0.3


def learn(row: Sequence[Spot], sight: Sight) -> None:
    changed = [spot for spot in row if _has_just_changed(spot)]
    if len(changed) >= max(_RESET_SPOTS, _RESET_SHARE * len(row)):
        for spot in row:
            if spot.position.standing != STANDING_EMPTY:
                spot.position.expected_product_id = ""
    for _, group in groupby(row, key=lambda spot: (spot.position.expected_product_id, spot.position.product_id)):
        run = list(group)
        together = sum(map(_has_just_changed, run)) > 1
        for spot in run:
            if spot.position.product_id and not spot.position.hidden and (together or _belongs(spot, sight)):
                adopt(spot, sight.at_ms)


def adopt(spot: Spot, at_ms: int) -> None:
    """Expects whatever is there now."""
    position = spot.position
    if position.expected_product_id != position.product_id:
        position.expected_product_id, spot.expected_since_ms = position.product_id, at_ms
    spot.track_id = position.track_id


def _belongs(spot: Spot, sight: Sight) -> bool:
    position = spot.position
    if position.product_id == position.expected_product_id:
        return True
    if not position.expected_product_id:
        return position.sightings >= _SETTLING_FRAMES or position.track_id in sight.labelled
    if position.track_id and position.track_id == spot.track_id:
        return True
    return sight.at_ms - to_ms(position.since) >= _OVERSTAY_MS


def _has_just_changed(spot: Spot) -> bool:
    position = spot.position
    return (
        position.standing != STANDING_EMPTY
        and position.expected_product_id not in ("", position.product_id)
        and position.track_id != spot.track_id
        and position.sightings <= _SETTLING_FRAMES
    )
