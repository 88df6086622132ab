"""Turns many overlapping proposals into one box for each product."""

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import areas, intersections

SAME_PRODUCT_IOU = 0.4
_VOTING_IOU = 0.6
_INSIDE_SHARE = 0.75
_INSIDE_PENALTY = 0.5


def suppress(boxes: Boxes, scores: Array) -> tuple[Boxes, Array]:
    """Keep the best of each cluster, best first, moved to the score-weighted mean of those that agree with it.

    A box that lies inside a better one, or wraps one, is most often a logo or a pair of packs. It may also be
    a pack behind, so it loses score and is not dropped.
    """
    by_left = np.argsort(boxes[:, 0])
    boxes, scores = boxes[by_left], scores[by_left].copy()
    area = areas(boxes)
    # Only boxes between these two can reach a box, which keeps a frame of thousands near linear.
    firsts = np.searchsorted(np.maximum.accumulate(boxes[:, 2]), boxes[:, 0])
    lasts = np.searchsorted(boxes[:, 0], boxes[:, 2], side="right")
    undecided, nested = area > 0, np.zeros(len(boxes), bool)
    kept, voted = [], []
    for best in np.argsort(-scores, kind="stable").tolist():
        if not undecided[best]:
            continue
        near = slice(firsts[best], lasts[best])
        shared = intersections(boxes[best : best + 1], boxes[near])[0]
        iou = shared / (area[near] + area[best] - shared)
        votes = (iou > _VOTING_IOU) * scores[near] ** 2
        kept.append(best)
        voted.append(votes @ boxes[near] / votes.sum())
        undecided[near] &= iou <= SAME_PRODUCT_IOU
        if not nested[best]:
            nested[near] |= undecided[near] & (shared > _INSIDE_SHARE * np.minimum(area[near], area[best]))
    final = np.where(nested, scores * _INSIDE_PENALTY, scores)[kept]
    order = np.argsort(-final, kind="stable")
    return np.array(voted, np.float32).reshape(-1, 4)[order], final[order]
