"""Invented products, in families of look-alikes."""

import math
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.artwork import Variant, draw_panels
from shelfsight.simulator.materials import Materials, invented_word
from shelfsight.simulator.paint import Colour
from shelfsight.simulator.shapes import SHAPES, Shape

FLAVOURS = (
    *("Original", "Lemon", "Berry", "Mint", "Vanilla", "Cocoa", "Honey", "Chilli", "Sea Salt", "Garlic", "Mango"),
    *("Apple", "Peach", "Light", "Extra", "Zero", "Herb", "Smoky", "Cherry", "Hazelnut", "1.5%", "3.2%", "Gold"),
)
PANEL_EDGES = (0, 1 / 3, 1 / 2, 5 / 6, 1)
"""Where the front, right, back and left panels meet, as shares of a skin's width."""


@dataclass(frozen=True, eq=False)
class Product:
    """`skin` is the pack's surface unrolled, in RGBA, and `top` is its upper face."""

    product_id: str
    shape: Shape
    skin: Array
    top: Pixels


def invent_family(
    rng: Random,
    materials: Materials,
    *,
    kind: str | None = None,
    flavours: int = 3,
    second_size: bool = False,
    detail_px: int = 112,
    word_only: bool = False,
) -> list[Product]:
    """Packs of one brand that differ in flavour, and optionally the first of them in a larger size."""
    shape = SHAPES[kind or rng.choice(list(SHAPES))](rng)
    design_seed, grams = rng.getrandbits(32), rng.randrange(100, 600, 50)
    first = Variant(invented_word(rng), "", f"{grams} g", paint.any_colour(rng), paint.vivid(rng), rng.getrandbits(32))
    new_accent, new_picture, new_ground = (rng.random() < chance and not word_only for chance in (0.9, 0.45, 0.2))
    members = [
        (
            shape,
            replace(
                first,
                flavour=flavour,
                accent=paint.vivid(rng) if new_accent else first.accent,
                picture_seed=rng.getrandbits(32) if new_picture else first.picture_seed,
                ground=paint.any_colour(rng) if new_ground else first.ground,
            ),
        )
        for flavour in rng.sample(FLAVOURS, flavours)
    ]
    if second_size:
        larger = shape.resized(rng.uniform(1, 1.25), rng.uniform(1.15, 1.35))
        members.append((larger, replace(members[0][1], amount=f"{grams * 2} g")))
    return [_make(form, variant, design_seed, materials, detail_px) for form, variant in members]


def _make(shape: Shape, variant: Variant, design_seed: int, materials: Materials, detail_px: int) -> Product:
    rng = Random(design_seed)
    stretch = math.sqrt(shape.width / shape.height)
    width, height = 2 * round(detail_px * stretch / 2), round(detail_px / stretch)
    body = rng.choice((paint.pale(rng), paint.pale(rng), paint.dark(rng), paint.muted(rng), variant.ground))
    lid = rng.choice((paint.WHITE, paint.any_colour(rng), variant.accent, variant.ground, variant.ground))
    if shape.kind == "can":
        lid = (185, 183, 178)

    skin = paint.blank(3 * width, height, body)
    label = paint.window(skin, (0, shape.label[0], 1, shape.label[1]))
    front, side = draw_panels(width, len(label), variant, design_seed, materials)
    label[...] = np.hstack([front, side, cv2.resize(side, front.shape[1::-1]), side])
    if shape.lid:
        _draw_lid(skin, shape, lid, rng)
    skin = np.dstack([skin, _opacity(skin, shape, rng)])
    top = paint.blank(width, width * 0.5, lid if shape.lid else variant.ground)
    if shape.girth[0][1] > 0.8 and rng.random() < 0.75:
        inset = rng.uniform(0.08, 0.3)
        printed = paint.window(top, (inset, 0.15, 1 - inset, 0.85))
        printed[...] = cv2.resize(front[: len(front) * rng.choice((3, 5)) // 5 + 1], printed.shape[1::-1])
    return Product(f"{variant.brand} {variant.flavour} {variant.amount}", shape, skin, top)


def _draw_lid(skin: Pixels, shape: Shape, colour: Colour, rng: Random) -> None:
    paint.fill(skin, (0, 0, 1, shape.lid), colour)
    paint.fill(skin, (0, shape.lid, 1, shape.lid + 0.015), paint.shaded(colour, rng.uniform(0.5, 1)))
    if shape.stacks:
        under_rim = paint.window(skin, (0, shape.lid, 1, 1))
        shade = 1 - rng.uniform(0, 0.5) * np.linspace(-1, 0.8, len(under_rim)) ** 4
        under_rim[...] = under_rim * shade[:, None, None]
    if shape.kind == "carton":
        paint.fill(skin, (0, 0, 1, 0.05), rng.choice((paint.WHITE, colour)))
        paint.fill(skin, (PANEL_EDGES[1], 0.05, PANEL_EDGES[2], shape.lid), paint.shaded(colour, 0.5))
        paint.fill(skin, (PANEL_EDGES[3], 0.05, 1, shape.lid), paint.shaded(colour, 0.5))
        if rng.random() < 0.7:
            paint.oval(skin, (0.105, 0.07, 0.23, shape.lid * 0.92), (120, 120, 120))
            paint.oval(skin, (0.11, 0.055, 0.225, shape.lid * 0.82), rng.choice((paint.WHITE, paint.vivid(rng))))


def _opacity(skin: Pixels, shape: Shape, rng: Random) -> Array:
    """Clear glass, a jug's handle, a card's hole, and the notches between joined cups."""
    opacity = np.full(skin.shape[:2], 255, np.uint8)
    nothing = (0, 0, 0)
    if shape.kind in ("bottle", "jar") and rng.random() < 0.25:
        clarity = rng.randint(90, 190)
        paint.window(opacity, (0, shape.lid, 1, shape.label[0]))[...] = clarity
        paint.window(opacity, (0, shape.label[1], 1, 1))[...] = clarity
    elif shape.kind == "jug" and rng.random() < 0.7:
        paint.oval(opacity, (0.23, 0.2, 0.29, shape.label[0]), nothing)
    elif shape.kind == "card":
        paint.oval(opacity, (0.13, 0.04, 0.2, 0.08), nothing)
    elif shape.kind == "multipack":
        notch = [(1 / 6, rng.choice((shape.lid, 0.3, 0.7))), (0.15, 1), (0.183, 1)]
        if rng.random() < 0.5:
            face = paint.window(skin, (0, 0, PANEL_EDGES[1], 1))
            face[...] = cv2.resize(np.hstack([face, face]), face.shape[1::-1], interpolation=cv2.INTER_AREA)
        paint.polygon(skin, notch, paint.shaded(paint.WHITE, rng.uniform(0.2, 0.6)))
    elif shape.kind == "shrink pack":
        count = rng.randint(2, 5)
        bottles = np.abs(np.sin(np.arange(skin.shape[1]) * (3 * count * math.pi / skin.shape[1])))
        skin[...] = skin * (0.72 + 0.28 * np.sqrt(bottles))[:, None]
        paint.window(opacity, (0, 0, 1, shape.label[0]))[:, bottles < rng.uniform(0.4, 0.8)] = 90
    return opacity
