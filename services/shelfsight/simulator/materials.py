"""The lettering and pictures that packs, tags and signs are printed with."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint

_LETTER_HEIGHT_PX = 30


class Materials:
    """Everything is optional: with no arguments, pictures are painted and Pillow's own font is used.

    `photos` supply the pictures on packs and posters. `fronts` are crops of whole real products,
    which some packs then wear in place of invented artwork.
    """

    def __init__(
        self, photos: Sequence[Pixels] = (), fronts: Sequence[Pixels] = (), fonts: Sequence[Path] = ()
    ) -> None:
        self.photos = photos
        self.fronts = fronts
        self._fonts: list[Path | None] = [None, *fonts]

    def lettering(self, text: str, rng: Random) -> Array:
        """A tight uint8 mask of the text in a random face."""
        font = rng.choice(self._fonts)
        weight = rng.choice((0, 1, 1, 2) if font is None else (0, 0, 0, 1))
        return _text_mask(text.upper() if rng.random() < 0.4 else text, font, weight)

    def picture(self, rng: Random) -> Pixels:
        if not self.photos or rng.random() < 0.1:
            return _still_life(rng)
        photo = rng.choice(self.photos)
        span = rng.uniform(0.3, 0.9)
        left, top = rng.uniform(0, 1 - span), rng.uniform(0, 1 - span)
        return paint.window(photo, (left, top, left + span, top + span))


def invented_word(rng: Random) -> str:
    syllables = (rng.choice("bcdfghklmnprstvwz") + rng.choice("aaeeiioouy") for _ in range(rng.randint(2, 3)))
    return ("".join(syllables) + rng.choice(("", "", "n", "s", "x", "l"))).capitalize()


def small_print(rng: Random, lines: int) -> Array:
    """A mask of text too small to read."""
    mask = np.zeros((lines * 3, 48), np.uint8)
    ink = np.clip(paint.noise(rng, lines, 48) * 110 + 170, 0, 255)
    mask[0::3] = mask[1::3] = ink * (np.abs(np.arange(48) - 24) < 20 + 4 * paint.noise(rng, lines, 1))
    return mask


def barcode(rng: Random) -> Array:
    return (paint.noise(rng, 1, 30) > 0).astype(np.uint8) * 255


@lru_cache(maxsize=64)
def _font(path: Path | None) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if path is None:
        return ImageFont.load_default(_LETTER_HEIGHT_PX)
    return ImageFont.truetype(path, _LETTER_HEIGHT_PX, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=8192)
def _text_mask(text: str, font: Path | None, weight: int) -> Array:
    sheet = Image.new("L", (_LETTER_HEIGHT_PX * (len(text) + 1), _LETTER_HEIGHT_PX * 2))
    ImageDraw.Draw(sheet).text((8, 8), text, 255, _font(font))
    mask = cv2.dilate(np.asarray(sheet), np.ones((weight + 1, weight + 1), np.uint8))
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width].copy()


def _still_life(rng: Random) -> Pixels:
    """A heap of shiny round things, which passes for fruit or biscuits at pack size."""
    colour = paint.vivid(rng)
    picture = paint.blank(72, 72, paint.any_colour(rng))
    radius = rng.uniform(0.1, 0.25)
    for _ in range(round(2 / radius)):
        x, y = rng.uniform(0.15, 0.85), rng.uniform(0.15, 0.85)
        tone = rng.uniform(0.7, 1.1)
        for share, gain in ((1, 0.65), (0.85, 1), (0.3, 1.35)):
            reach, lift = radius * share, radius * (1 - share) / 2
            area = (x - lift - reach, y - lift - reach, x - lift + reach, y - lift + reach)
            paint.oval(picture, area, paint.shaded(colour, tone * gain))
    return picture
