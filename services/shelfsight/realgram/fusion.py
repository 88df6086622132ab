"""What the merged history adds to each product's search score."""

from collections.abc import Mapping

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import ious
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.realgram.history import Entries


def history_bonus(boxes: Boxes, entries: Entries, columns: Mapping[str, int], settings: RealgramSettings) -> Array:
    """A row for each box. A product's bonus is its best entry's freshness, times that entry's overlap weight."""
    freshness = 0.5 ** (entries.ages_days / settings.half_life_days)
    overlap = 1 - settings.overlap_strength * (1 - ious(entries.boxes, boxes))
    bonus = np.zeros((len(columns), len(boxes)), np.float32)
    for product_id, weights in zip(entries.product_ids, freshness[:, None] * overlap, strict=True):
        if product_id in columns:
            bonus[columns[product_id]] = np.maximum(bonus[columns[product_id]], weights)
    return settings.trust * bonus.T
