"""Batches for the embedder: whole families of rendered look-alikes, beside real crops."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Array, Pixels, Vectors
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.views import pack_shot, reshelved, shelf_view
from shelfsight.training.embedder.network import HALF_SIZE
from shelfsight.training.recolour import recoloured
from shelfsight.vision.crops import cut, loosely_cut

View: TypeAlias = tuple[Pixels, Array]
"""A picture, and the product's box in it."""

_FAMILY_SIZE = 3
_USES_PER_FAMILY = 3
_FAMILIES_KEPT = 4000
_NAMED_SHARE = 0.17
_UNNAMED_SHARE = 0.33
_CROPS_PER_NAME = 3
_RESHELVED_SHARE = 0.4
_UNTAUGHT = np.zeros(HALF_SIZE, np.float32)


@dataclass(frozen=True)
class RealCrops:
    """`named` lists the positions in `views` of each known product's crops, and `unnamed` those of each photo's."""

    views: Sequence[View]
    named: Sequence[Sequence[int]]
    unnamed: Sequence[Sequence[int]]


@dataclass(frozen=True)
class _Class:
    """`origin` stands for the family, name or photo that the crops came from."""

    crops: list[Pixels]
    taught: list[Array]
    origin: int


@dataclass(frozen=True)
class EmbedderBatches:
    materials: Materials
    real: RealCrops
    taught: Vectors
    batch_size: int
    side_px: int

    def __call__(self, seed: int) -> Iterator[dict[str, Array]]:
        rng = Random(seed)
        names = min(len(self.real.named), round(self.batch_size * _NAMED_SHARE / _CROPS_PER_NAME))
        photos = min(len(self.real.unnamed), round(self.batch_size * _UNNAMED_SHARE / 2))
        family_count = max(1, (self.batch_size - names * _CROPS_PER_NAME - photos * 2) // (2 * _FAMILY_SIZE))
        families = deque((self._render_family(rng) for _ in range(4 * family_count)), maxlen=_FAMILIES_KEPT)
        while True:
            families += [self._render_family(rng) for _ in range(-(-family_count // _USES_PER_FAMILY))]
            classes = [
                _Class([self._cut(view, rng, 0.04) for view in rng.sample(views, 2)], [_UNTAUGHT] * 2, origin)
                for origin, family in rng.sample(families, family_count)
                for views in family
            ]
            for positions in rng.sample(self.real.named, names):
                chosen = rng.choices(positions, k=_CROPS_PER_NAME)
                classes.append(self._real_class(chosen, positions[0], rng, wobble=0.1))
            # One crop from each photo, as two from one shelf are often the same product.
            for positions in rng.sample(self.real.unnamed, photos):
                position = rng.choice(positions)
                classes.append(self._real_class([position] * 2, positions[0], rng, wobble=0.07))
                if rng.random() < _RESHELVED_SHARE:
                    classes[-1].crops[1] = self._cut(reshelved(cut(*self.real.views[position]), rng), rng, 0.03)
            yield {
                "crops": np.stack([crop for one in classes for crop in one.crops]),
                "taught": np.stack([vector for one in classes for vector in one.taught]),
                "classes": np.array([number for number, one in enumerate(classes) for _ in one.crops]),
                "origins": np.array([one.origin for one in classes]),
            }

    def _render_family(self, rng: Random) -> tuple[int, list[list[View]]]:
        family = invent_family(rng, self.materials, flavours=_FAMILY_SIZE, detail_px=128)
        return rng.getrandbits(62), [
            [
                pack_shot(product, 120, rng) if rng.random() < 0.7 else shelf_view(product, family, rng),
                shelf_view(product, family, rng),
                shelf_view(product, family, rng),
            ]
            for product in family
        ]

    def _real_class(self, positions: list[int], origin: int, rng: Random, wobble: float) -> _Class:
        crops = []
        for position in positions:
            pixels, box = self.real.views[position]
            if rng.random() < 0.5:
                pixels = photograph(pixels, rng, rng.uniform(0.2, 0.7))
            crops.append(self._cut((pixels, box), rng, wobble))
        return _Class(crops, list(self.taught[positions]), origin)

    def _cut(self, view: View, rng: Random, wobble: float) -> Pixels:
        corners = np.random.default_rng(rng.getrandbits(32))
        return recoloured(loosely_cut(*view, self.side_px, wobble * rng.uniform(0.3, 1.3), corners), rng)
