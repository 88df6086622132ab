"""What is printed on a pack. A family shares one design, and each member changes only its `Variant`."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.materials import Materials, barcode, small_print
from shelfsight.simulator.paint import Area, Colour


@dataclass(frozen=True)
class Variant:
    brand: str
    flavour: str
    amount: str
    ground: Colour
    accent: Colour
    picture_seed: int


def draw_panels(
    width: int, height: int, variant: Variant, design_seed: int, materials: Materials
) -> tuple[Pixels, Pixels]:
    """The front and the side of a label."""
    front = paint.blank(width, height, variant.ground)
    # Each part has its own generator, so that a changed variant cannot shift the rest of the design.
    ground, places, picture, logo, band, details = (Random(design_seed + part) for part in range(6))
    _draw_ground(front, variant, ground, materials)
    side = cv2.resize(front, (max(2, width // 2), front.shape[0]))

    logo_area, band_area, picture_area = _arrange(width / height, places)
    _draw_picture(front, picture_area, materials.picture(Random(variant.picture_seed)), picture)
    brand = materials.lettering(variant.brand, logo)
    ink = _draw_logo(front, logo_area, brand, variant.ground, logo)
    _draw_band(front, band_area, materials.lettering(variant.flavour, band), variant.accent, band)
    _draw_details(front, variant, details, materials)

    paint.stencil(side, (0.1, 0.06, 0.9, 0.18), brand, ink)
    paint.fill(side, (0.1, 0.2, 0.9, 0.26), variant.accent)
    paint.fill(side, (0.12, 0.32, 0.88, 0.92), paint.WHITE)
    paint.stencil(side, (0.16, 0.34, 0.84, 0.76), small_print(details, 12), paint.BLACK)
    paint.stencil(side, (0.2, 0.79, 0.8, 0.9), barcode(details), paint.BLACK)
    return front, side


def _arrange(aspect: float, rng: Random) -> tuple[Area, Area, Area]:
    """Places for the logo, the flavour band and the picture."""
    band_height = rng.uniform(0.07, 0.16)
    if aspect > 1.35:
        split, top = rng.uniform(0.5, 0.7), rng.uniform(0.1, 0.25)
        left = rng.choice((0.04, 0.98 - split))
        picture_left = split if left < 0.05 else 0.02
        return (
            (left, top, left + split - 0.04, top + rng.uniform(0.28, 0.42)),
            (left + 0.04, 0.68, left + split - 0.08, 0.72 + band_height * 1.3),
            (picture_left, rng.uniform(0, 0.3), picture_left + 1 - split, rng.uniform(0.85, 1)),
        )
    heights = [rng.uniform(0.14, 0.32), band_height, rng.uniform(0.28, 0.48)]
    margins = [rng.uniform(0.04, 0.2), rng.choice((0, rng.uniform(0.08, 0.25))), rng.uniform(-0.1, 0.2)]
    areas: dict[int, Area] = {}
    top = rng.uniform(0.1, 0.8) * max(0.02, 0.94 - sum(heights))
    for part in rng.choice(((0, 1, 2), (0, 1, 2), (0, 2, 1), (2, 0, 1), (1, 0, 2))):
        areas[part] = (margins[part], top, 1 - margins[part], top + heights[part])
        top += heights[part] + 0.015
    return areas[0], areas[1], areas[2]


def _draw_ground(front: Pixels, variant: Variant, rng: Random, materials: Materials) -> None:
    for _ in range(rng.choice((0, 1, 1, 2, 2, 3))):
        tint = paint.shaded(variant.ground, rng.uniform(0.65, 1.3))
        colour = rng.choice((paint.any_colour(rng), paint.any_colour(rng), tint, variant.accent))
        level, edge = rng.uniform(0.12, 0.88), rng.choice((0, 1))
        match rng.choice(("block", "wave", "wave", "fade", "stripes", "halo", "column", "photo")):
            case "block":
                paint.fill(front, (0, min(level, edge), 1, max(level, edge)), colour)
            case "wave":
                x = np.linspace(0, 1, 14)
                y = level + rng.uniform(0.02, 0.14) * np.sin(x * rng.uniform(2, 7) + rng.uniform(0, math.tau))
                paint.polygon(front, [*zip(x, y, strict=True), (1, edge), (0, edge)], colour)
            case "fade":
                ramp = np.abs(np.linspace(0, 1, front.shape[0]) - edge)[:, None] ** 2 * 255
                paint.stencil(front, (0, 0, 1, 1), ramp.astype(np.uint8), colour)
            case "stripes":
                pitch = rng.uniform(0.03, 0.1)
                for top in level + pitch * np.arange(rng.randint(1, 4)):
                    paint.fill(front, (0, top, 1, top + pitch / 2), colour)
            case "halo":
                paint.oval(front, (level - 0.55, rng.uniform(-0.2, 0.4), level + 0.55, rng.uniform(0.6, 1.2)), colour)
            case "column":
                paint.fill(front, (edge * 0.75, 0, edge * 0.75 + 0.25, 1), colour)
            case _:
                veil = np.full((1, 1), rng.randint(60, 255), np.uint8)
                paint.stencil(front, (0, edge * 0.5, 1, 0.5 + edge * 0.5), veil, materials.picture(rng))


def _draw_picture(front: Pixels, area: Area, picture: Pixels, rng: Random) -> None:
    mask = np.zeros((48, 48), np.uint8)
    style = rng.choices(("none", "framed", "oval", "cut-out"), (2, 2, 2, 6))[0]
    if style == "none":
        return
    if style == "framed":
        mask[...] = 255
        paint.fill(front, (area[0] - 0.03, area[1] - 0.02, area[2] + 0.03, area[3] + 0.02), paint.any_colour(rng))
    elif style == "oval":
        paint.oval(mask, (0, 0, 1, 1), (255, 255, 255))
    else:
        for _ in range(5):
            x, y, reach = rng.uniform(0.25, 0.75), rng.uniform(0.25, 0.75), rng.uniform(0.15, 0.3)
            paint.oval(mask, (x - reach, y - reach, x + reach, y + reach), (255, 255, 255))
    paint.stencil(front, area, mask, picture)


def _draw_logo(front: Pixels, area: Area, brand: Array, ground: Colour, rng: Random) -> Colour:
    left, top, right, bottom = area
    plate, squareness, has_plate = paint.any_colour(rng), rng.choice((1.3, 2, 2, 4, 20)), rng.random() < 0.45
    if rng.random() < 0.3:
        height, width = brand.shape
        rise = rng.uniform(0.05, 0.25)
        slant = np.array([[1, 0, 0], [-rise, 1, rise * width]])
        brand = cv2.warpAffine(brand, slant, (width, round(height + rise * width)))
    outline, outlined = paint.any_colour(rng), rng.random() < 0.35
    if has_plate:
        paint.oval(front, area, plate, squareness)
        inset_x, inset_y = (right - left) * 0.12, (bottom - top) * 0.22
        area = (left + inset_x, top + inset_y, right - inset_x, bottom - inset_y)
        ground = plate
    if outlined:
        brand = np.pad(brand, 3)
        paint.stencil(front, area, cv2.dilate(brand, np.ones((6, 6), np.uint8)), outline)
        ground = outline
    ink = paint.legible_on(ground, rng)
    paint.stencil(front, area, brand, ink)
    return ink


def _draw_band(front: Pixels, area: Area, flavour: Array, accent: Colour, rng: Random) -> None:
    left, top, right, bottom = area
    reach = min(0.45, flavour.shape[1] / flavour.shape[0] * 0.08) * (right - left)
    middle, inset = (left + right) / 2, (bottom - top) * 0.18
    ink = accent
    if rng.random() < 0.75:
        paint.oval(front, area, accent, rng.choice((3, 8, 40)))
        ink = paint.legible_on(accent, rng)
    paint.stencil(front, (middle - reach, top + inset, middle + reach, bottom - inset), flavour, ink)


def _draw_details(front: Pixels, variant: Variant, rng: Random, materials: Materials) -> None:
    ink = paint.legible_on(variant.ground, Random(rng.random()))
    for _ in range(rng.randint(0, 2)):
        left, top = rng.uniform(0.05, 0.45), rng.uniform(0.05, 0.85)
        lines = rng.randint(1, 3)
        paint.stencil(front, (left, top, left + 0.5, top + 0.04 * lines), small_print(rng, lines), ink)
    for _ in range(rng.randint(0, 2)):
        left, top, colour = rng.choice((0.04, 0.74)), rng.uniform(0.02, 0.82), paint.any_colour(rng)
        paint.oval(front, (left, top, left + 0.22, top + 0.14), colour, rng.choice((2, 2, 10)))
        badge = (left + 0.04, top + 0.03, left + 0.18, top + 0.11)
        paint.stencil(front, badge, small_print(rng, 2), paint.legible_on(colour, rng))
    left = rng.choice((0.08, 0.38, 0.68))
    paint.stencil(front, (left, 0.9, left + 0.24, 0.97), materials.lettering(variant.amount, rng), ink)
