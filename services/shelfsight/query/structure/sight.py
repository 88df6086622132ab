"""What one photo shows of one shelf."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, repeat, zip_longest
from statistics import median

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import clipped, covered_shares, grown, warped
from shelfsight.core.messages import facing_boxes, to_boxes, to_message
from shelfsight.core.recognition import Recognition
from shelfsight.core.times import to_ms
from shelfsight.v1.events_pb2 import Facing, Frame
from shelfsight.v1.layout_pb2 import STANDING_UNKNOWN, Position
from shelfsight.vision.regions import regions_of

UNLIKE = 0.2
"""A product that scores this far below the best is ruled out."""
_CLEAR_SHARE = 0.6
"""Of the frame's usual best score. Under it, a crop is in glare, cut off, or of no known product."""
_BLOCKED_SHARE = 0.15
_OBSTRUCTION_MARGIN = 0.04
_BARE_SHARE = 0.5


@dataclass(frozen=True)
class Sight:
    """Boxes are in the photo's pixels. `labelled` names the tracks that have a label, whether they show or not."""

    frame: Frame
    packs: list[Position]
    gaps: Boxes
    obstructions: Boxes
    labelled: Mapping[str, str]

    @staticmethod
    def of(frame: Frame, region: int, labelled: Mapping[str, str]) -> "Sight":
        gaps, obstructions = to_boxes(frame.gaps), grown(to_boxes(frame.obstructions), _OBSTRUCTION_MARGIN)
        gaps = gaps[regions_of(warped(gaps, frame.placement.to_view), frame.regions) == region]
        boxes = facing_boxes(frame)
        blocked, bare = covered_shares(boxes, obstructions) > _BLOCKED_SHARE, covered_shares(boxes, gaps) > _BARE_SHARE
        scores = [_search_scores(facing) for facing in frame.facings]
        least_score = _CLEAR_SHARE * median([max(own.values()) for own in scores if own] or [0])
        packs = [
            _pack(facing, own, least_score)
            for facing, own, is_blocked, is_bare in zip(frame.facings, scores, blocked, bare, strict=True)
            # A doubtful box in a gap is a bracket, or stock far behind.
            if facing.region == region
            and not (is_blocked or (is_bare and (facing.faint or not facing.product.product_id)))
        ]
        return Sight(frame, packs, gaps, obstructions, labelled)

    @staticmethod
    def of_photo(recognition: Recognition) -> "Sight":
        found = to_message(recognition)
        frame = Frame(width=found.width, height=found.height, gaps=found.gaps, obstructions=found.obstructions)
        frame.facings.extend(Facing(product=product) for product in found.products)
        frame.placement.to_view.extend(np.eye(3).ravel().tolist())
        frame.regions.add()
        return Sight.of(frame, 0, {})

    @property
    def at_ms(self) -> int:
        return to_ms(self.frame.captured_at)

    def blocks(self, boxes: Boxes) -> Array:
        return covered_shares(boxes, self.obstructions) > _BLOCKED_SHARE

    def shows_bare(self, boxes: Boxes) -> Array:
        return covered_shares(boxes, self.gaps) > _BARE_SHARE

    def in_view(self, boxes: Boxes) -> Boxes:
        return warped(boxes, self.frame.placement.to_view)

    def in_photo(self, boxes: Boxes) -> Boxes:
        from_view = np.linalg.inv(np.reshape(self.frame.placement.to_view, (3, 3)))
        return clipped(warped(boxes, from_view), self.frame.width, self.frame.height)


def _search_scores(facing: Facing) -> dict[str, float]:
    """By this photo alone, so that a wrong label or an old track cannot rule a product out."""
    candidates, parts = facing.product.candidates[:], zip_longest(facing.history[:], facing.tracking[:], fillvalue=0)
    added = chain(map(sum, parts), repeat(0))
    return {one.product_id: one.score - part for one, part in zip(candidates, added, strict=False)}


def _pack(facing: Facing, scores: Mapping[str, float], least_score: float) -> Position:
    product, best = facing.product, max(scores.values(), default=0)
    return Position(
        box=product.box,
        standing=STANDING_UNKNOWN,
        product_id=product.product_id,
        track_id=facing.track_id,
        confidence=product.confidence,
        shortfalls={
            name: best - score for name, score in scores.items() if best - score < UNLIKE and best >= least_score
        },
    )
