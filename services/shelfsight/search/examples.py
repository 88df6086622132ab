"""Joining and splitting what the index gives."""

from collections.abc import Sequence

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.ports import Examples


def joined(parts: Sequence[Examples]) -> Examples:
    filled = [part for part in parts if part.product_ids] or parts
    names = [name for one in filled for name in one.product_ids]
    origins = [origin for one in filled for origin in one.origins]
    return Examples(names, np.concatenate([one.vectors for one in filled]), origins)


def by_product(examples: Examples) -> dict[str, Array]:
    rows: dict[str, list[int]] = {}
    for row, product_id in enumerate(examples.product_ids):
        rows.setdefault(product_id, []).append(row)
    return {product_id: examples.vectors[own] for product_id, own in rows.items()}
