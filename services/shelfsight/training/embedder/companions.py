"""Which labelled products share a batch. They are always of one company."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.training.embedder.real_crops import Identity
from shelfsight.training.options import Batches

_CONFUSABLE_POOL = 3
"""A batch's products are drawn from this many times as many nearest ones, so that it is not the same every time."""


class Companions:
    """`means` has a unit vector for each product, from the model as it starts."""

    def __init__(self, products: Sequence[Identity], means: Array, batches: Batches) -> None:
        if batches is Batches.CATEGORY and not any(product.category for product in products):
            raise InputError("--batches category", "no product has a category; give --company, or choose otherwise")
        self._means = means if batches is Batches.CONFUSABLE else None
        self._keys = [(one.company, one.category if batches is Batches.CATEGORY else "") for one in products]
        self._groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, key in enumerate(self._keys):
            self._groups[key].append(number)

    def draw(self, count: int, rng: Random) -> list[int]:
        """The numbers of `count` products, or of all that belong together if those are fewer."""
        first = rng.randrange(len(self._keys))
        others = [number for number in self._groups[self._keys[first]] if number != first]
        if self._means is not None:
            nearest = np.argsort(-self._means[others] @ self._means[first])[: _CONFUSABLE_POOL * count]
            others = [others[position] for position in nearest]
        return [first, *rng.sample(others, min(count - 1, len(others)))]
