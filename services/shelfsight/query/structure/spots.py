"""Follows a shelf's positions from frame to frame, whatever stands in them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes, centres, covered_shares, pair_boxes, sizes
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.names import digest
from shelfsight.query.structure.intruders import calm, watch
from shelfsight.query.structure.sight import Sight
from shelfsight.v1.layout_pb2 import STANDING_EMPTY, Position
from shelfsight.v1.review_pb2 import Spot

_SAME_PLACE_IOU = 0.25
_TAKEN_SHARE = 0.5
_LOST_AFTER_FRAMES = 48
_ROUNDING = 0.35
"""A stretch with room for this much less than a whole number of packs holds that number."""


def follow_spots(spots: Sequence[Spot], sight: Sight) -> list[Spot]:
    """Edits the spots, and returns those that remain with any new ones."""
    view_boxes, packs = boxes_of(spots), to_boxes(pack.box for pack in sight.packs)
    boxes = sight.in_photo(view_boxes)
    holding = pair_boxes(boxes, packs, _SAME_PLACE_IOU)
    blocked, bare = sight.blocks(boxes), sight.shows_bare(boxes)
    taken = covered_shares(boxes, packs) > _TAKEN_SHARE
    halfway = (sight.in_view(packs)[list(holding.values())] + view_boxes[list(holding)]) / 2
    moved, kept = dict(zip(holding, halfway.tolist(), strict=True)), []
    for number, spot in enumerate(spots):
        if number in holding:
            pack = sight.packs[holding[number]]
            _see(spot, pack, sight)
            if spot.position.expected_product_id in ("", pack.product_id):
                spot.box[:] = moved[number]
        elif (bare[number] or _was_just_bare(spot)) and not (blocked[number] or taken[number]):
            # Bare shelf must show once. A clear frame beside that one, with no pack there, is the second sighting.
            was_missed = spot.misses > 0 and spot.position.standing != STANDING_EMPTY
            _see(spot, Position(box=to_box_messages(boxes[[number]])[0], standing=STANDING_EMPTY), sight)
            spot.position.sightings += was_missed
        else:
            spot.position.hidden = True
            spot.position.box.CopyFrom(to_box_messages(boxes[[number]])[0])
            spot.misses += not blocked[number]
            if spot.misses >= _patience(spot, taken=taken[number]):
                continue
        kept.append(spot)

    held = set(holding.values())
    newcomers = [pack for number, pack in enumerate(sight.packs) if number not in held]
    occupied = to_boxes(one.box for one in (*newcomers, *(spot.position for spot in kept)))
    pieces = as_boxes(list(_pieces(sight.gaps, occupied, packs)))
    newcomers += [Position(box=box, standing=STANDING_EMPTY) for box in to_box_messages(pieces[~sight.blocks(pieces)])]
    for number, view_box in enumerate(sight.in_view(to_boxes(one.box for one in newcomers)).tolist()):
        kept.append(Spot(box=view_box, position=Position(id=digest(sight.frame.id, str(number))[:10])))
        _see(kept[-1], newcomers[number], sight)
    return kept


def boxes_of(spots: Sequence[Spot]) -> Boxes:
    return as_boxes([spot.box[:] for spot in spots])


def split(box: Array, pitch: float) -> Boxes:
    """Into as many facings as it has room for.

    >>> split(np.array([0, 0, 28, 9]), 10)[:, 2].round().tolist()
    [9.0, 19.0, 28.0]
    """
    edges = np.linspace(box[0], box[2], facings_in(box[2] - box[0], pitch) + 1)
    return as_boxes([(left, box[1], right, box[3]) for left, right in pairwise(edges)])


def facings_in(width: float, pitch: float) -> int:
    return max(0, int(width / max(pitch, 1) + _ROUNDING))


def _see(spot: Spot, now: Position, sight: Sight) -> None:
    """A pack that is renamed has been there all along."""
    was = spot.position
    same_pack = bool(now.track_id) and now.track_id == was.track_id
    same_sight = (now.standing == STANDING_EMPTY, now.product_id) == (was.standing == STANDING_EMPTY, was.product_id)
    same = was.sightings > 0 and (same_pack or same_sight)
    kept = Position(
        id=was.id,
        expected_product_id=was.expected_product_id,
        intruder_id=was.intruder_id,
        sightings=was.sightings + 1 if same else 1,
        since=was.since if same else sight.frame.captured_at,
    )
    kept.MergeFrom(now)
    spot.position.CopyFrom(kept)
    spot.misses = 0
    if now.standing == STANDING_EMPTY:
        calm(spot)
    else:
        watch(spot)


def _was_just_bare(spot: Spot) -> bool:
    position = spot.position
    return position.standing == STANDING_EMPTY and position.sightings == 1 and bool(position.expected_product_id)


def _patience(spot: Spot, *, taken: bool) -> int:
    """How many frames a spot may go unseen. A long stock-out is never forgotten."""
    if taken or not spot.position.expected_product_id:
        return 1 if spot.position.sightings < 2 or spot.position.standing == STANDING_EMPTY else 2
    return 2**31 if spot.position.standing == STANDING_EMPTY else _LOST_AFTER_FRAMES


def _pieces(gaps: Boxes, occupied: Boxes, packs: Boxes) -> Iterator[Array]:
    """The parts of each gap that no spot accounts for, at the width of the packs nearest to it."""
    y, middles, widths = centres(occupied)[:, 1], centres(packs), sizes(packs)[:, 0]
    for gap in gaps:
        inside = occupied[(gap[1] < y) & (y < gap[3]) & (occupied[:, 0] < gap[2]) & (gap[0] < occupied[:, 2])]
        inside = inside[np.argsort(inside[:, 0])]
        nearest = np.argsort(np.abs(middles - centres(gap)) @ (1, 5))[:4]
        pitch = median(widths[nearest].tolist()) if len(packs) else float(sizes(gap).min())
        if not len(inside):
            yield from split(gap, min(pitch, gap[2] - gap[0]))
            continue
        for left, right in zip((gap[0], *np.maximum.accumulate(inside[:, 2])), (*inside[:, 0], gap[2]), strict=True):
            if facings_in(right - left, pitch):
                yield from split(np.array([left, gap[1], right, gap[3]]), pitch)
