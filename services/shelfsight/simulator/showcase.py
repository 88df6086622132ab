"""A tidy shelf with its catalogue of pack shots, for the benchmarks and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

from shelfsight.simulator.layout import Layout, Stocking, lay_out
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.products import Product, invent_family
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.truth import RenderedShelf
from shelfsight.simulator.views import save_pack_shots

_KINDS = ("box", "bottle", "bag", "carton", "brick", "jug", "carton", "bottle")
_STOCKING = Stocking(longest_run=4, spacing=0.05, sold_out=0.05, mess=0.15, headroom=0.15)


@dataclass(frozen=True)
class Showcase:
    shelf: RenderedShelf
    products: Sequence[Product]

    def save(self, folder: Path) -> tuple[Path, Path]:
        """Writes the photo and the folder of pack shots, and returns where they are."""
        photo, catalog = folder / "shelf.jpg", folder / "catalog"
        save_pack_shots(self.products, catalog)
        Image.fromarray(self.shelf.pixels).save(photo, quality=92)
        return photo, catalog


def render_showcase(
    seed: int, size: tuple[int, int], facings: int, *, families: int = 10, obstructions: tuple[str, ...] = ()
) -> Showcase:
    """The shelf is as wide as it must be to hold at least `facings` products."""
    rng, materials = Random(seed), Materials()
    product_range = [
        invent_family(rng, materials, kind=_KINDS[number % len(_KINDS)], second_size=number % 5 == 4, detail_px=256)
        for number in range(families)
    ]
    width_cm = 12 * math.sqrt(facings)
    while True:
        layout = lay_out(product_range, width_cm, width_cm * size[1] / size[0], _STOCKING, Random(seed))
        if _facings_in_view(layout) >= facings:
            break
        width_cm *= 1.01
    shelf = render_shelf(layout, Shot(*size, obstructions=obstructions), rng, materials)
    return Showcase(shelf, [product for family in product_range for product in family])


def _facings_in_view(layout: Layout) -> int:
    return sum(lane.stacks[0] for row in layout.rows if row.floor < layout.height for lane in row.lanes if lane.stacks)
