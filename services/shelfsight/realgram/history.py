"""Merges a shelf's recent labellings into one list of what has stood where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes, overlaps


@dataclass(frozen=True)
class Entries:
    """Labelled facings, each with its own age."""

    product_ids: list[str]
    boxes: Boxes
    ages_days: Array

    def only(self, positions: Sequence[int]) -> "Entries":
        chosen = list(positions)
        return Entries([self.product_ids[position] for position in chosen], self.boxes[chosen], self.ages_days[chosen])


def merge(labellings: Sequence[Entries]) -> Entries:
    """Each product gets the largest count that any one labelling has. They come newest first, and the newest wins.

    An older one tops a product up with those of its boxes that are furthest from the ones already kept.

    >>> def row(names, age):
    ...     return Entries(list(names), as_boxes([[i, 0, i + 1, 1] for i in range(4)]), np.full(4, age))
    >>> sorted(merge([row("2234", 1), row("1223", 5)]).product_ids)
    ['1', '2', '2', '3', '4']
    """
    merged = Entries([], as_boxes([]), np.zeros(0))
    for labelling in labellings:
        wanted = Counter(labelling.product_ids) - Counter(merged.product_ids)
        if not wanted:
            continue
        own, kept, ious = overlaps(labelling.boxes, merged.boxes)
        same_product = np.array(labelling.product_ids, object)[own] == np.array(merged.product_ids, object)[kept]
        already_kept = np.zeros(len(labelling.boxes), np.float32)
        np.maximum.at(already_kept, own, ious * same_product)
        chosen = []
        for position in np.argsort(already_kept, kind="stable").tolist():
            if wanted[labelling.product_ids[position]]:
                wanted[labelling.product_ids[position]] -= 1
                chosen.append(position)
        extra = labelling.only(chosen)
        merged = Entries(
            merged.product_ids + extra.product_ids,
            np.vstack([merged.boxes, extra.boxes]),
            np.append(merged.ages_days, extra.ages_days),
        )
    return merged
