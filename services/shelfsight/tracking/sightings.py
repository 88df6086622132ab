"""One frame's facings as arrays, in view pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Vectors
from shelfsight.core.geometry import covered_shares, grown, warped
from shelfsight.core.messages import facing_boxes, to_boxes, to_rows
from shelfsight.core.times import to_ms
from shelfsight.core.yardstick import Yardstick
from shelfsight.v1.events_pb2 import Frame, Precedents

_BLOCKED_SHARE = 0.2
_OBSTRUCTION_MARGIN = 0.04


@dataclass(frozen=True)
class Sightings:
    """`scores` are search's and `history` is realgram's bonus: a row for each facing, a column for each product."""

    at_ms: int
    boxes: Boxes
    vectors: Vectors
    faint: Array
    scores: Array
    history: Array
    yardstick: Yardstick
    gaps: Boxes
    obstructions: Boxes
    precedents: Precedents

    @staticmethod
    def of(frame: Frame) -> "Sightings":
        yardstick, vectors = Yardstick.from_message(frame.yardstick), to_rows(frame.vectors)
        scores = yardstick.scores(vectors)
        history = np.zeros_like(scores)
        for row, facing in enumerate(frame.facings):
            for bonus, candidate in zip(facing.history[:], facing.product.candidates[:], strict=False):
                history[row, yardstick.columns[candidate.product_id]] = bonus
        boxes, gaps, obstructions = (
            warped(one, frame.placement.to_view)
            for one in (facing_boxes(frame), to_boxes(frame.gaps), to_boxes(frame.obstructions))
        )
        faint = np.array([facing.faint for facing in frame.facings], bool)
        return Sightings(
            to_ms(frame.captured_at),
            boxes,
            vectors,
            faint,
            scores,
            history,
            yardstick,
            gaps,
            obstructions,
            frame.precedents,
        )

    def columns_of(self, product_ids: Iterable[str]) -> Array:
        """-1 for a product that has none."""
        return np.fromiter(map(self.yardstick.columns.get, product_ids, repeat(-1)), int)

    @cached_property
    def best_scores(self) -> Array:
        """How much each looks like any product at all."""
        return np.asarray(self.scores.max(1, initial=0))

    @cached_property
    def blocked(self) -> Array:
        return are_blocked(self.boxes, self.obstructions)


def are_blocked(boxes: Boxes, obstructions: Boxes) -> Array:
    """Whether something stands in front of each, or nearly."""
    return covered_shares(boxes, grown(obstructions, _OBSTRUCTION_MARGIN)) > _BLOCKED_SHARE
