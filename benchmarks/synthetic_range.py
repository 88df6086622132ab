"""A company's products as vectors, with no picture and no embedder behind them."""

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit

DIMENSIONS = 512
SHELF_PRODUCTS, FACINGS_EACH = 50, 3
FAMILY = 5
_CONDITIONS = 24
_TURNED_SHARE = 0.03


class Range:
    """Families of five look-alikes. Crops vary along directions that all products share, and a few show a side.

    A product's chance of being on a shelf falls with its rank, so some have thousands of labels and many a handful.
    """

    def __init__(self, products: int) -> None:
        rng = np.random.default_rng(0)
        families = _directions(rng, products // FAMILY).repeat(FAMILY, 0)
        self.fronts = unit(families + 0.35 * _directions(rng, products) + 0.4 * _directions(rng, 1))
        self._sides = unit(self.fronts + 2 * _directions(rng, products))
        self._conditions = _directions(rng, _CONDITIONS) * np.float32(0.6 / np.sqrt(_CONDITIONS))
        chances = 1 / (rng.permutation(products) + 50)
        self._cumulative = np.cumsum(chances / chances.sum())

    def shelf(self, rng: np.random.Generator) -> Array:
        """The product of each facing."""
        return np.searchsorted(self._cumulative[:-1], rng.random(SHELF_PRODUCTS)).repeat(FACINGS_EACH)

    def crops(self, products: Array, rng: np.random.Generator) -> Vectors:
        is_turned = rng.random((len(products), 1)) < _TURNED_SHARE
        light = rng.standard_normal((len(products), _CONDITIONS), np.float32) @ self._conditions
        grain = (rng.random((len(products), DIMENSIONS), np.float32) - 0.5) * 0.09
        return unit(np.where(is_turned, self._sides[products], self.fronts[products]) + light + grain)


def _directions(rng: np.random.Generator, count: int) -> Vectors:
    return unit(rng.standard_normal((count, DIMENSIONS), np.float32))
