"""Draws the products of one row, and marks its gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from random import Random

import cv2
import numpy as np

from shelfsight.simulator.canvas import Canvas, Eye
from shelfsight.simulator.layout import SHELF_DEPTH_CM, Lane, Row
from shelfsight.simulator.packs import Lamp, Pose, Sprite, draw_pack
from shelfsight.simulator.products import Product


@dataclass(frozen=True)
class _Placed:
    """One pack: the middle of its base in centimetres, and a sprite drawn for the depth `drawn_at`."""

    product: Product
    x: float
    y: float
    z: float
    at_front: bool
    sprite: Sprite
    drawn_at: float
    under_another: bool = False
    seed: int | None = None

    @property
    def face(self) -> float:
        return self.z - self.product.shape.depth / 2


def claim_gaps(canvas: Canvas, eye: Eye, row: Row) -> list[int]:
    """An owner for each run of empty lanes."""
    owners = []
    for stocked, run in groupby(row.lanes, key=lambda lane: bool(lane.stacks)):
        if not stocked:
            lanes = list(run)
            right = lanes[-1].left + lanes[-1].width
            owners.append(canvas.claim(*eye.project(lanes[0].left, row.top), *eye.project(right, row.floor)))
    return owners


def draw_products(
    canvas: Canvas, eye: Eye, row: Row, lamp: Lamp, gloom: float, rng: Random
) -> dict[int, tuple[str, bool]]:
    """Paint far to near. Returns each owner's product id, and whether it is at the front of its lane."""
    packs: list[_Placed] = []
    for lane in [lane for lane in row.lanes if lane.stacks]:
        packs += (
            _place(lane, eye, row, lamp, rng)
            if lane.seed is None
            else _settled(lane, eye, replace(row, lanes=()), lamp)
        )
    packs.sort(key=lambda pack: -pack.face - 0.05 * (abs(pack.x - eye.x) + abs(pack.y - eye.y)))
    owners = {}
    shadow = lamp.contrast * rng.uniform(0.1, 1.3)
    for pack in packs:
        zoom = eye.scale(pack.z) / eye.scale(pack.drawn_at)
        gain = max(0.1, 1.1 - gloom * pack.face / 30) * (rng if pack.seed is None else Random(pack.seed)).uniform(
            0.92, 1.05
        )
        lit = cv2.multiply(cv2.resize(pack.sprite.pixels, None, fx=zoom, fy=zoom), np.array([gain, gain, gain, 1]))
        x, y = eye.project(pack.x, pack.y, pack.z)
        left, top = x - pack.sprite.foot[0] * zoom, y - pack.sprite.foot[1] * zoom
        # In a pile, a lid shows around the pack above it. Counting it would make each box two packs tall.
        owned_from = round(pack.sprite.brim * zoom) if pack.under_another else 0
        owner = canvas.paste(lit, left, top, tracked=True, shadow=shadow, owned_from=owned_from)
        owners[owner] = pack.product.product_id, pack.at_front

    band = canvas.pixels[slice(*canvas.band)]
    overhang = gloom * rng.uniform(0.1, 0.8)
    band *= (1 - overhang * np.linspace(1, 0, len(band), dtype=np.float32) ** 2)[:, None, None]
    return owners


@lru_cache(maxsize=512)
def _settled(lane: Lane, eye: Eye, row: Row, lamp: Lamp) -> list[_Placed]:
    return [replace(pack, seed=lane.seed) for pack in _place(lane, eye, row, lamp, Random(lane.seed))]


def _place(lane: Lane, eye: Eye, row: Row, lamp: Lamp, rng: Random) -> Iterator[_Placed]:
    shape, x = lane.product.shape, lane.left + lane.width / 2
    floor = row.floor - ((row.floor - row.top - shape.height) * 0.7 if shape.kind == "card" else 0)

    def sprite_of(product: Product, y: float, z: float) -> Sprite:
        pose = Pose(lane.turn, lane.roll, (x - eye.x) / (eye.distance + z), (y - eye.y) / (eye.distance + z))
        return draw_pack(product, eye.scale(z), pose, lamp, rng)

    first = lane.setback + shape.depth / 2
    sprite = sprite_of(lane.product, floor - shape.height * 0.8, first)
    for place, count in enumerate(lane.stacks):
        z = first + place * shape.depth * 1.03
        for level in range(count if place == 0 or z < SHELF_DEPTH_CM else 0):
            slip = rng.gauss(0, 0.025 * shape.width) if level or place else 0
            y, under_another = floor - level * shape.height * 0.99, level < count - 1 or bool(lane.cap and not place)
            yield _Placed(lane.product, x + slip, y, z, place == 0, sprite, first, under_another)
    if lane.cap:
        y, z = floor - shape.height, lane.setback + lane.cap.shape.depth / 2 + rng.uniform(-0.3, 0.6)
        yield _Placed(lane.cap, x + rng.gauss(0, 0.02 * shape.width), y, z, True, sprite_of(lane.cap, y, z), z)
