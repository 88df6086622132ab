"""One product on its own: a studio pack shot, or a cut-out of it on a shelf."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.canvas import Canvas
from shelfsight.simulator.packs import Lamp, Pose, draw_pack
from shelfsight.simulator.products import Product
from shelfsight.simulator.shapes import Shape

_MARGIN = 0.12


def pack_shot(product: Product, size_px: float, rng: Random) -> tuple[Pixels, Array]:
    """On white, nearly square-on. Returns the picture and the pack's box in it."""
    pose = Pose(turn=rng.choice((0, rng.gauss(0, 0.2))), sight_y=rng.choice((0, rng.uniform(0, 0.2))))
    sprite = draw_pack(product, _px_per_cm(product, size_px), pose, Lamp(0.2, 0.25, 0.6), rng).pixels
    canvas, box, corner = _stage(sprite, (255, 255, 255))
    canvas.paste(sprite, *corner)
    return cv2.convertScaleAbs(canvas.pixels), box


def save_pack_shots(products: Sequence[Product], catalog: Path) -> None:
    catalog.mkdir(parents=True, exist_ok=True)
    rng = Random(0)
    for product in products:
        Image.fromarray(pack_shot(product, 300, rng)[0]).save(catalog / f"{product.product_id}.jpg", quality=92)


def shelf_view(product: Product, neighbours: Sequence[Product], rng: Random) -> tuple[Pixels, Array]:
    """Turned, lit and photographed at random, between its neighbours. Returns the picture and the pack's box."""
    px_per_cm = _px_per_cm(product, math.exp(rng.uniform(3.7, 4.8)))
    is_round = product.shape.width == product.shape.depth
    faced_up = rng.gauss(0, (0.35 if is_round else 0.12) * rng.choice((1, 1, 1, 2.2)))
    pose = Pose(
        turn=faced_up if rng.random() < 0.85 else rng.uniform(-0.9, 0.9),
        roll=rng.gauss(0, rng.choice((0.02, 0.02, 0.1))),
        sight_x=rng.gauss(0, 0.15),
        sight_y=rng.uniform(-0.2, 0.45),
    )
    lamp = Lamp(rng.uniform(-0.8, 0.8), rng.uniform(0.15, 0.7), rng.uniform(0.2, 1.6))
    sprite = draw_pack(product, px_per_cm, pose, lamp, rng).pixels
    canvas, box, (left, top) = _stage(sprite, rng.choice((paint.dark, paint.dark, paint.muted))(rng))
    width, height = box[2:] - box[:2]
    beside = sprite if rng.random() < 0.75 else draw_pack(rng.choice(neighbours), px_per_cm, pose, lamp, rng).pixels
    for across, down, light in ((rng.gauss(0, 0.2), -0.1, 0.6), (-1, 0, 1), (1, 0, 1)):
        if rng.random() < 0.7:
            lit = cv2.multiply(beside, np.array([light, light, light, 1]))
            canvas.paste(lit, left + across * width * rng.uniform(0.93, 1.1), top + down * height)
    canvas.paste(sprite, left, top, shadow=0.4)
    canvas.pixels *= (1 - rng.random() ** 2 * 0.6 * np.linspace(1, 0, canvas.height) ** 2)[:, None, None]

    rail = paint.blank(canvas.width, canvas.height, paint.any_colour(rng))
    hidden = rng.choice((0, 0, 0, rng.uniform(0, 0.22)))
    canvas.hang(
        rail, rng.choice((0, 0, rng.uniform(-1, 1) * width)), box[3] - hidden * height, opacity=rng.uniform(0.4, 1)
    )
    return photograph(canvas.pixels, rng, rng.uniform(0.3, 0.95)), box


def reshelved(front: Pixels, rng: Random) -> tuple[Pixels, Array]:
    """A real product's crop printed on a plain pack and shot again, as if from another place."""
    width = 10 * front.shape[1] / len(front)
    shape = Shape("box", width, 10, min(width, 10) * rng.uniform(0.2, 0.6), squareness=rng.choice((3, 24)))
    side = cv2.blur(cv2.resize(front, (front.shape[1] // 2 + 1, len(front))), (15, 5))
    skin = cv2.cvtColor(np.hstack([front, side, front, side]), cv2.COLOR_RGB2RGBA)
    product = Product("", shape, skin, side)
    return shelf_view(product, [product], rng)


def _px_per_cm(product: Product, size_px: float) -> float:
    return size_px / math.sqrt(product.shape.width * product.shape.height)


def _stage(sprite: Array, colour: paint.Colour) -> tuple[Canvas, Array, tuple[int, int]]:
    """A canvas with a margin around the sprite, the pack's box on it, and where to paste the sprite."""
    x, y, width, height = cv2.boundingRect((sprite[..., 3] > 0.3).astype(np.uint8))
    left, top = round(width * _MARGIN), round(height * _MARGIN)
    canvas = Canvas(paint.blank(width + 2 * left, height + 2 * top, colour))
    return canvas, np.array([left, top, left + width, top + height], np.float32), (left - x, top - y)
