"""Batches for the embedder: whole families of rendered look-alikes, beside real crops."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from shelfsight.core.arrays import Array, Pixels, Vectors
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.views import pack_shot, reshelved, shelf_view
from shelfsight.training.embedder.companions import Companions
from shelfsight.training.embedder.hardships import hard_cut, part_of, worn
from shelfsight.training.embedder.network import HALF_SIZE
from shelfsight.training.embedder.real_crops import RealCrops, View
from shelfsight.training.long_tail.draws import Draws, blended
from shelfsight.training.long_tail.strategy import Strategy
from shelfsight.vision.crops import cut, scaled

CROPS_PER_NAME = 4
NO_PRODUCT = -1
_FAMILY_SIZE = 3
_USES_PER_FAMILY = 4
_FAMILIES_KEPT = 4000
_WORD_ONLY_SHARE = 0.2
_UNNAMED_SHARE = 0.3
_RESHELVED_SHARE = 0.5
_RESHELVED_SCALE = 0.7
_UNTAUGHT = np.zeros(HALF_SIZE, np.float32)


@dataclass(frozen=True)
class _Class:
    """`origin` stands for the family, name or photo that the crops came from."""

    crops: list[Pixels]
    taught: list[Array]
    origin: int
    product: int = NO_PRODUCT


@dataclass(frozen=True)
class EmbedderBatches:
    """With a `strategy`, labelled crops are drawn one by one as it says, and not four to a product."""

    materials: Materials
    real: RealCrops
    companions: Companions | None
    taught: Vectors
    batch_size: int
    side_px: int
    labelled_share: float
    strategy: Strategy | None

    def __call__(self, seed: int) -> Iterator[dict[str, Array]]:
        if self.strategy:
            return self._with_draws(self.strategy, Random(seed))
        names = min(len(self.real.named), round(self.batch_size * self.labelled_share / CROPS_PER_NAME))
        return self._in_classes(self.batch_size, names, Random(seed))

    def _with_draws(self, strategy: Strategy, rng: Random) -> Iterator[dict[str, Array]]:
        labelled, count = self.real.labelled, max(2, round(self.batch_size * self.labelled_share))
        draws = Draws(self.real.labels, strategy, count).batches(np.random.default_rng(rng.getrandbits(32)))
        for batch, draw in zip(self._in_classes(self.batch_size - count, 0, rng), draws, strict=True):
            positions = labelled[draw["positions"]]
            crops = np.stack([self._named_crop(position, rng) for position in positions])
            for part, rows in (("crops", crops), ("taught", self.taught[positions])):
                batch[part] = np.concatenate([batch[part], blended(rows, draw)])
            yield batch | draw

    def _in_classes(self, size: int, names: int, rng: Random) -> Iterator[dict[str, Array]]:
        unnamed_share = min(_UNNAMED_SHARE, 1 - self.labelled_share)
        photos = min(len(self.real.unnamed), round(self.batch_size * unnamed_share / 2))
        family_count = max(1, (size - names * CROPS_PER_NAME - photos * 2) // (2 * _FAMILY_SIZE))
        family_count *= self.labelled_share < 1 or not names
        families = deque((self._render_family(rng) for _ in range(4 * family_count)), maxlen=_FAMILIES_KEPT)
        while True:
            fresh = int(family_count / _USES_PER_FAMILY + rng.random())
            families += [self._render_family(rng) for _ in range(fresh)]
            classes = [
                _Class([self._cut(view, rng, 0.04) for view in rng.sample(views, 2)], [_UNTAUGHT] * 2, origin)
                for origin, family in rng.sample(families, family_count)
                for views in family
            ]
            if self.companions and names:
                classes += [self._named_class(product, rng) for product in self.companions.draw(names, rng)]
            # One crop from each photo, as two from one shelf are often the same product.
            classes += [self._unnamed_class(positions, rng) for positions in rng.sample(self.real.unnamed, photos)]
            yield {
                "crops": np.stack([crop for one in classes for crop in one.crops]),
                "taught": np.stack([vector for one in classes for vector in one.taught]),
                "classes": np.array([number for number, one in enumerate(classes) for _ in one.crops]),
                "products": np.array([one.product for one in classes for _ in one.crops]),
                "origins": np.array([one.origin for one in classes]),
            }

    def _render_family(self, rng: Random) -> tuple[int, list[list[View]]]:
        word_only = rng.random() < _WORD_ONLY_SHARE
        family = invent_family(rng, self.materials, flavours=_FAMILY_SIZE, detail_px=128, word_only=word_only)
        return rng.getrandbits(62), [
            [
                pack_shot(product, 120, rng) if rng.random() < 0.7 else shelf_view(product, family, rng),
                shelf_view(product, family, rng),
                shelf_view(product, family, rng),
            ]
            for product in family
        ]

    def _named_class(self, product: int, rng: Random) -> _Class:
        own = self.real.named[product]
        positions = rng.sample(own * -(-CROPS_PER_NAME // len(own)), CROPS_PER_NAME)
        crops = [self._named_crop(position, rng) for position in positions]
        return _Class(crops, list(self.taught[positions]), own[0], product)

    def _named_crop(self, position: int, rng: Random) -> Pixels:
        crop = self._real_crop(position, rng, least_share=0.5, wobble=0.09)
        return crop[:, ::-1] if rng.random() < 0.3 else crop

    def _unnamed_class(self, positions: list[int], rng: Random) -> _Class:
        position = rng.choice(positions)
        if rng.random() < _RESHELVED_SHARE:
            front = scaled(cut(*self.real.crops[position].view), _RESHELVED_SCALE)
            other = self._cut(reshelved(front, rng), rng, 0.04)
        else:
            other = self._real_crop(position, rng, least_share=0.65, wobble=0.1)
        crops = [self._real_crop(position, rng, least_share=0.8, wobble=0.07), other]
        return _Class(crops, [self.taught[position]] * 2, positions[0])

    def _real_crop(self, position: int, rng: Random, least_share: float, wobble: float) -> Pixels:
        pixels, box = self.real.crops[position].view
        crop = self._cut((pixels, part_of(box, least_share, rng) if rng.random() < 0.6 else box), rng, wobble)
        return worn(photograph(crop, rng, rng.uniform(0.2, 0.8)) if rng.random() < 0.5 else crop, rng)

    def _cut(self, view: View, rng: Random, wobble: float) -> Pixels:
        return hard_cut(*view, self.side_px, wobble, rng)
