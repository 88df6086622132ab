"""Price tags and posters: printed rectangles that a detector must learn are not products."""

from random import Random

import numpy as np

from shelfsight.core.arrays import Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.materials import Materials, barcode, invented_word, small_print

_OFFER_COLOURS = ((250, 220, 40), (250, 220, 40), (215, 35, 35), (245, 140, 30))


def price_tag(width: float, height: float, style_seed: int, rng: Random, materials: Materials) -> Pixels:
    """Tags with one `style_seed` look alike, as they do in one shop."""
    style = Random(style_seed)
    paper = style.choice((paint.WHITE, paint.WHITE, paint.WHITE, paint.any_colour(style), *_OFFER_COLOURS[:2]))
    tag = paint.blank(width, height, paper)
    ink = paint.BLACK if sum(paper) > 350 else paint.WHITE
    if style.random() < 0.5:
        stripe = style.choice(((0, 0, 1, 0.3), (0, 0.75, 1, 1), (0, 0, 0.3, 1), (0.5, 0, 1, 1)))
        paint.fill(tag, stripe, style.choice((*_OFFER_COLOURS, paint.vivid(style))))
    left, top = style.uniform(0.1, 0.55), style.uniform(0.3, 0.5)
    paint.stencil(tag, (0.06, 0.08, 0.8, top - 0.04), small_print(rng, 2), ink)
    price = f"{style.choice(('', '$'))}{rng.randint(0, 9)}.{rng.choice((29, 49, 50, 75, 99))}"
    paint.stencil(tag, (left, top, 0.93, 0.9), materials.lettering(price, style), ink)
    if left > 0.3:
        paint.stencil(tag, (0.06, 0.55, left - 0.05, 0.85), barcode(rng), ink)
    return tag


def poster(width: float, height: float, rng: Random, materials: Materials) -> Pixels:
    ground = paint.any_colour(rng)
    sheet = paint.blank(width, height, ground)
    parts = max(1, min(6, round(height / width * 2)))
    for part in range(parts):
        top, bottom = (part + 0.12) / parts, (part + 0.88) / parts
        if rng.random() < 0.3:
            paint.stencil(sheet, (0.1, top, 0.9, bottom), small_print(rng, 5), paint.legible_on(ground, rng))
        elif rng.random() < 0.3:
            paint.stencil(sheet, (0, top, 1, bottom), np.full((1, 1), 255, np.uint8), materials.picture(rng))
        else:
            words = rng.choice((invented_word(rng), "Sale", f"{rng.randint(2, 4)} for {rng.randint(5, 20)}"))
            paint.stencil(
                sheet, (0.1, top, 0.9, bottom), materials.lettering(words, rng), paint.legible_on(ground, rng)
            )
    return sheet
