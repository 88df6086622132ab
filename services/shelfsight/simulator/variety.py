"""Shelves of every kind, at random: the detector's training data."""

import math
import statistics
from random import Random

from shelfsight.simulator.fixtures import Fixture
from shelfsight.simulator.layout import Stocking, lay_out
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.packs import Lamp
from shelfsight.simulator.products import Product, invent_family
from shelfsight.simulator.repack import wearing
from shelfsight.simulator.shapes import SHAPES
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.truth import RenderedShelf

_COMMON_KINDS = {"tub": 5, "box": 3, "flat box": 3, "bottle": 3, "bag": 3, "cup": 2, "carton": 2, "wrapper": 2}
_FAMILIES_PER_KIND = 60
# A bare wall must not be learnt as empty shelf.
_NO_SHELF_SHARE = 0.04


class ShelfVariety:
    """Draws from a range of products that is renewed bit by bit, as inventing one costs more than drawing it."""

    def __init__(self, materials: Materials, seed: int) -> None:
        self._materials = materials
        self._rng = Random(seed)
        self._range: dict[str, list[list[Product]]] = {kind: [] for kind in SHAPES}

    def render(self, width: int, height: int) -> RenderedShelf:
        rng = self._rng
        kinds = rng.choices(
            list(SHAPES), [_COMMON_KINDS.get(kind, 1) for kind in SHAPES], k=rng.choice((1, 1, 2, 3, 5))
        )
        families = [self._family(rng.choice(kinds)) for _ in range(rng.randint(3, 14))]
        typical_cm = statistics.median(math.sqrt(first.shape.width * first.shape.height) for first, *_ in families)
        close_up = rng.random() < 0.07
        typical_px = rng.uniform(110, 300) if close_up else math.exp(rng.uniform(3.45, 4.45))
        across, down = width * typical_cm / typical_px, height * typical_cm / typical_px

        def edge(chance: float) -> float:
            return rng.uniform(0.1, 0.53) ** 2 if rng.random() < chance else rng.uniform(-0.2, -0.05)

        bounds = (across * edge(0.3), down * edge(0.25), across * (1 - edge(0.3)), down * (1 - 1.4 * edge(0.15)))
        if rng.random() < _NO_SHELF_SHARE:
            bounds = (-across, down * 1.5, across * 2, down * 1.6)
        layout = lay_out(families, across, down, _random_stocking(rng, typical_cm), rng, bounds)
        return render_shelf(layout, _random_shot(rng, width, height, close_up), rng, self._materials)

    def _family(self, kind: str) -> list[Product]:
        rng, known = self._rng, self._range[kind]
        if rng.random() * _FAMILIES_PER_KIND * 1.25 >= len(known):
            flavours, second_size = rng.randint(1, 4), rng.random() < 0.15
            known.append(invent_family(rng, self._materials, kind=kind, flavours=flavours, second_size=second_size))
            del known[:-_FAMILIES_PER_KIND]
        family = rng.choice(known)
        if self._materials.fronts and rng.random() < 0.4:
            return [wearing(product, rng.choices(self._materials.fronts, k=6)) for product in family]
        return family


def _random_stocking(rng: Random, typical_cm: float) -> Stocking:
    return Stocking(
        longest_run=rng.choice((1, 2, 3, 4, 6, 9)),
        spacing=rng.choice((0, 0.01, 0.03, 0.06, 0.15)),
        sold_out=rng.choice((0, 0.04, 0.08, 0.04, 0.08, 0.15, 0.15, 0.3, 0.7)),
        mess=rng.uniform(0.05, 1.1),
        headroom=rng.choice((0.03, 0.1, 0.2, 0.35, 0.6)),
        trays=rng.choice((0, 0, 0, 0.1, 0.5)),
        rail=rng.uniform(2.5, 5.5) * min(1, typical_cm / 8),
    )


def _random_shot(rng: Random, width: int, height: int, close_up: bool) -> Shot:
    in_the_way = 0 if close_up else rng.choices((0, 1, 2), (13, 4, 3))[0]
    askew = rng.choice((0.3, 0.3, 0.3, 1, 1, 1, 2, 3))
    return Shot(
        width,
        height,
        eye=(
            0.5 + rng.gauss(0, 0.25) * askew,
            rng.uniform(-0.25, 0.8) if rng.random() < 0.8 else rng.uniform(-0.9, -0.2),
        ),
        distance=rng.uniform(1, 2.6),
        keystone=(rng.uniform(-0.08, 0.08) * askew, rng.uniform(-0.06, 0.03) * askew),
        roll=rng.gauss(0, 0.025) * askew,
        lamp=Lamp(rng.uniform(-0.8, 0.8), rng.uniform(0.15, 0.75), rng.uniform(0.2, 1.6)),
        fixture=Fixture.random(rng),
        obstructions=tuple(rng.choices(("person", "trolley", "cartons"), (4, 1, 1), k=in_the_way)),
        harshness=rng.uniform(0.3, 1.1),
    )
