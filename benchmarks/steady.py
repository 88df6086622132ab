"""Frames of steady cameras: a few facings change from one to the next, the light drifts, and the sensor is noisy.

The shelf is rendered once in each of four states. A frame takes each facing from one of those, which is cheap.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import cycle
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import as_boxes, centres
from shelfsight.simulator.bay import Bay
from shelfsight.simulator.fixtures import Fixture
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import Product, invent_family
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.truth import RenderedShelf

_KINDS = ("box", "bottle", "carton", "brick", "box", "jug", "bag")
_LIGHT_STEP, _MOST_LIGHT = 0.02, 0.2
"""In log gain, at each of nine points of the picture, and for each colour."""
_NOISE_LEVELS = 2
_JPEG_QUALITY = 88


class Showing(IntEnum):
    PACK = 0
    NEXT_PACK = 1
    LOOK_ALIKE = 2
    GAP = 3


_CHANCES = {Showing.PACK: 6, Showing.NEXT_PACK: 6, Showing.LOOK_ALIKE: 3, Showing.GAP: 1}


@dataclass(frozen=True)
class SteadyFrame:
    """The truth has a row for each product in sight.

    `changed` marks those that differ from the frame before, and `swapped` those of them that took a look-alike's place.
    """

    jpeg: bytes
    boxes: Boxes
    product_ids: list[str]
    changed: Array
    swapped: Array


class SteadyShelf:
    """It has room for at least `facings` products. `products` is its catalogue, in families of three flavours."""

    def __init__(self, seed: int, size: tuple[int, int], facings: int, families: int = 30) -> None:
        rng, materials = Random(seed), Materials()
        ranges = [
            invent_family(rng, materials, kind=kind, flavours=3, detail_px=256)
            for _, kind in zip(range(families), cycle(_KINDS))
        ]
        self.products: list[Product] = [product for family in ranges for product in family]
        width_cm = 12 * math.sqrt(facings)
        while len((bay := Bay(ranges, width_cm, width_cm * size[1] / size[0], Random(seed))).slots) < facings:
            width_cm *= 1.02
        places = [
            (slot.left, row.top, slot.left + slot.width, row.floor)
            for row, slots in zip(bay.layout().rows, bay.rows, strict=True)
            for slot in slots
        ]
        self._places = (as_boxes(places) * size[0] / width_cm).round().astype(int)
        # From far off, so that a pack keeps within its own place in the picture.
        shot = Shot(*size, distance=5, fixture=replace(Fixture(), guard="none", offers=0, uprights=0))
        self._states = [render_shelf(bay.layout(), shot, Random(seed), materials, Random(seed)) for _ in _staged(bay)]
        self._packs = [_packs_by_place(state, self._places) for state in self._states]

    def frames(self, seed: int, changing: float = 0.05) -> Iterator[SteadyFrame]:
        """One camera's, without end. `changing` is the share of the places that change from one to the next."""
        rng, light = Random(seed), _lights(self._states[0].pixels, seed)
        scene, showing = self._states[0].pixels.copy(), [Showing.PACK] * len(self._places)
        names_before: dict[int, str] = {}
        changed: list[int] = []
        while True:
            packs = {place: self._packs[one][place] for place, one in enumerate(showing) if place in self._packs[one]}
            names = {place: name for place, (_, name) in packs.items()}
            swapped = [names_before.get(place, name) != name for place, name in names.items()]
            bgr = cv2.cvtColor(scene, cv2.COLOR_RGB2BGR)
            gains, noise = next(light)
            lit = cv2.add(cv2.multiply(bgr, gains, scale=1 / 200), noise, dtype=cv2.CV_8U)
            yield SteadyFrame(
                cv2.imencode(".jpg", lit, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes(),
                as_boxes([box for box, _ in packs.values()]),
                list(names.values()),
                np.isin(list(packs), changed),
                np.array(swapped, bool),
            )
            names_before, changed = names, rng.sample(range(len(showing)), round(changing * len(showing)))
            for place in changed:
                others = [one for one in Showing if one != showing[place]]
                (showing[place],) = rng.choices(others, [_CHANCES[one] for one in others])
                left, top, right, bottom = self._places[place]
                scene[top:bottom, left:right] = self._states[showing[place]].pixels[top:bottom, left:right]


def _staged(bay: Bay) -> Iterator[Showing]:
    """Puts the whole bay in each state in turn."""
    yield Showing.PACK
    for slot in bay.slots:
        bay.sell(slot)
    yield Showing.NEXT_PACK
    for slot in bay.slots:
        bay.change_flavour([slot])
    yield Showing.LOOK_ALIKE
    for slot in bay.slots:
        slot.stock = 1
        bay.sell(slot)
    yield Showing.GAP


def _packs_by_place(shelf: RenderedShelf, places: Boxes) -> dict[int, tuple[Array, str]]:
    middles = centres(shelf.boxes)[:, None]
    packs, holders = np.nonzero(((places[:, :2] <= middles) & (middles < places[:, 2:])).all(2))
    return {
        int(place): (shelf.boxes[pack], shelf.product_ids[pack]) for pack, place in zip(packs, holders, strict=True)
    }


def _lights(like: Pixels, seed: int) -> Iterator[tuple[Pixels, Array]]:
    """For each frame: every pixel's gain in two-hundredths, which wanders, and its noise."""
    rng, (height, width) = np.random.default_rng(seed), like.shape[:2]
    grain = (rng.standard_normal((height + 256, width + 256), np.float32) * _NOISE_LEVELS).round().astype(np.int8)
    grain = np.repeat(grain[..., None], 3, 2)
    field, colour = np.zeros((3, 3, 1)), np.zeros(3)
    while True:
        gains = (200 * np.exp(np.clip(field + colour, -_MOST_LIGHT, _MOST_LIGHT))).round().astype(np.uint8)
        y, x = rng.integers(256, size=2)
        yield cv2.resize(gains, (width, height)), grain[y : y + height, x : x + width]
        field = 0.95 * field + rng.normal(0, _LIGHT_STEP, field.shape)
        colour = 0.95 * colour + rng.normal(0, _LIGHT_STEP / 2, 3) + rng.normal(0, _LIGHT_STEP)
