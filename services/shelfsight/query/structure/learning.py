"""What belongs in each spot, by the shelf's own history.

A spot expects the first product to settle in it. A shopper leaves one pack, whereas staff change a run or a row; so
those teach it a new one.
"""

from collections.abc import Sequence
from itertools import pairwise

from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.query.structure.intruders import calm
from shelfsight.query.structure.sight import Sight
from shelfsight.v1.layout_pb2 import STANDING_EMPTY
from shelfsight.v1.review_pb2 import Spot

_SETTLING_FRAMES = 2
SURE_CONFIDENCE = 0.8
_OVERSTAY_MS = 3 * DAY_MS
"""A pack that staff have left for so long is where they want it."""
_RESET_SPOTS, _RESET_SHARE = 3, 0.3


def learn_labels(spots: Sequence[Spot], sight: Sight) -> None:
    """Before the spots see the frame, as the pack that was labelled may have gone by then."""
    for spot in spots:
        position, label = spot.position, sight.labelled.get(spot.position.track_id, "")
        is_teacher = not position.expected_product_id or position.track_id == spot.track_id
        if is_teacher and label not in ("", position.expected_product_id):
            expect(spot, label, sight.at_ms)


def learn_first_sight(spots: Sequence[Spot], sight: Sight) -> None:
    """Packs that come later must settle first."""
    for spot in spots:
        if spot.position.product_id and spot.position.confidence >= SURE_CONFIDENCE:
            expect(spot, spot.position.product_id, sight.at_ms)


def learn(row: Sequence[Spot], sight: Sight, *, has_planogram: bool) -> None:
    """Without a planogram, a run may also grow into the next spot."""
    is_reset = sum(bool(spot.swing) for spot in row) >= max(_RESET_SPOTS, _RESET_SHARE * len(row))
    rearranged = [spot for spot in row if is_reset and spot.position.standing != STANDING_EMPTY]
    for left, right in pairwise(row):
        if _has_just_changed(left) and _has_just_changed(right) and _are_alike(left, right):
            rearranged += [left, right]
        elif not has_planogram:
            rearranged += [one for one, other in ((left, right), (right, left)) if _extends(one, other)]
    for spot in rearranged:
        expect(spot, spot.position.product_id, sight.at_ms)
    for spot in row:
        if spot.position.product_id and not spot.position.hidden and _belongs(spot, sight):
            if spot.position.expected_product_id != spot.position.product_id:
                expect(spot, spot.position.product_id, sight.at_ms)
            spot.track_id = spot.position.track_id


def expect(spot: Spot, product_id: str, at_ms: int) -> None:
    """Takes the pack that is there now for the usual one."""
    spot.position.expected_product_id, spot.expected_since_ms = product_id, at_ms
    spot.track_id = spot.position.track_id
    spot.usual_shortfalls.clear()
    spot.usual_shortfalls.update(spot.position.shortfalls)
    calm(spot)


def _belongs(spot: Spot, sight: Sight) -> bool:
    position = spot.position
    is_labelled = position.track_id in sight.labelled
    if position.product_id == position.expected_product_id:
        return not spot.swing
    if not position.expected_product_id:
        return position.sightings >= _SETTLING_FRAMES or is_labelled
    if position.track_id and position.track_id == spot.track_id and (is_labelled or not spot.swing):
        return True
    return (is_labelled and not spot.swing) or sight.at_ms - to_ms(position.since) >= _OVERSTAY_MS


def _are_alike(first: Spot, second: Spot) -> bool:
    return not first.position.shortfalls.keys().isdisjoint(second.position.shortfalls)


def _extends(spot: Spot, neighbour: Spot) -> bool:
    own, run = spot.position, neighbour.position
    return bool(own.intruder_id) and own.intruder_id == run.product_id == run.expected_product_id


def _has_just_changed(spot: Spot) -> bool:
    return 0 < spot.swung_frames <= _SETTLING_FRAMES and spot.position.track_id != spot.track_id
