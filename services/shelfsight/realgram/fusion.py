"""What the merged history adds to each product's search score."""

from collections.abc import Mapping

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import overlaps
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.realgram.history import Entries


def history_bonus(boxes: Boxes, entries: Entries, columns: Mapping[str, int], settings: RealgramSettings) -> Array:
    """A row for each box. A product's bonus is its best entry's freshness, times that entry's overlap weight."""
    freshness = 0.5 ** (entries.ages_days / settings.half_life_days)
    owners = np.array([columns.get(product_id, -1) for product_id in entries.product_ids], int)
    # The extra column takes the products that have none.
    anywhere = np.zeros(len(columns) + 1)
    np.maximum.at(anywhere, owners, freshness * (1 - settings.overlap_strength))
    bonus = np.tile(anywhere.astype(np.float32), (len(boxes), 1))
    labelled, facings, ious = overlaps(entries.boxes, boxes)
    weights = freshness[labelled] * (1 - settings.overlap_strength * (1 - ious))
    np.maximum.at(bonus, (facings, owners[labelled]), weights.astype(np.float32))
    return settings.trust * bonus[:, :-1]
