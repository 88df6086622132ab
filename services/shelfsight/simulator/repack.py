"""A product shown another way: lying down, side on, or wearing a photo of a real pack."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.products import PANEL_EDGES, Product


def laid_flat(product: Product) -> Product:
    """A box on its back, with its top towards the aisle."""
    shape = product.shape
    top = cv2.cvtColor(product.top, cv2.COLOR_RGB2RGBA)
    lying = replace(shape, height=min(shape.depth, shape.width * 0.3), depth=shape.depth * 1.2)
    return replace(product, shape=lying, skin=np.hstack([top] * 3), top=_panel(product.skin, 0)[..., :3].copy())


def spine_out(product: Product) -> Product:
    """A box turned side on, as staff do to fill the end of a row."""
    shape, skin = product.shape, product.skin
    panels = [cv2.resize(_panel(skin, (side + 1) % 4), _panel(skin, side).shape[1::-1]) for side in range(4)]
    return replace(product, shape=replace(shape, width=shape.depth, depth=shape.width * 0.7), skin=np.hstack(panels))


def wearing(product: Product, fronts: Sequence[Pixels]) -> Product:
    """The same pack, printed with whichever real front is nearest to its proportions."""
    shape, skin = product.shape, product.skin.copy()
    front = min(fronts, key=lambda one: abs(math.log(one.shape[1] / len(one) * shape.height / shape.width)))
    # A crop's edges show its neighbours, and its top may show a neck.
    front = paint.window(front, (0.08, max(0.08, shape.label[0]), 0.92, 0.94))
    label = paint.window(skin, (0, max(shape.lid, shape.label[0]), 1, shape.label[1]))[..., :3]
    panel = _panel(label, 0)
    panel[...] = cv2.resize(front, panel.shape[1::-1], interpolation=cv2.INTER_AREA)
    beside = label[:, panel.shape[1] :]
    edge_colours = cv2.blur(panel[:, : panel.shape[1] // 4 + 1], (9, 3))
    beside[...] = cv2.addWeighted(cv2.resize(edge_colours, beside.shape[1::-1]), 0.8, beside, 0.2, 0)
    return replace(product, skin=skin, top=product.top if shape.lid else panel[: len(panel) // 3 + 1].copy())


def _panel(skin: Array, side: int) -> Array:
    return paint.window(skin, (PANEL_EDGES[side], 0, PANEL_EDGES[side + 1], 1))
