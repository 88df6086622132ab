"""Batches for the detector: random windows on freshly rendered shelves and on real photos."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import areas, clipped, sizes
from shelfsight.detect.models import CELL_PX
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.truth import Region
from shelfsight.simulator.variety import ShelfVariety
from shelfsight.training.detector.objective import cell_targets
from shelfsight.training.recolour import recoloured

SIDE_PX = 352
_RENDER_PX = 512
_WINDOWS_PER_RENDER = 8
_RENDERS_KEPT = 1200
_RENDERS_AT_START = 3


@dataclass(frozen=True)
class Example:
    """`regions` is None on a real photo, where nobody has marked gaps or obstructions."""

    pixels: Pixels
    boxes: Boxes
    doubtful: Boxes
    regions: Array | None = None


@dataclass(frozen=True)
class DetectorBatches:
    """`photos` pairs each kind of real example with its share of a batch. Rendered shelves fill the rest."""

    materials: Materials
    photos: Sequence[tuple[Sequence[Example], float]]
    batch_size: int

    def __call__(self, seed: int) -> Iterator[dict[str, Array]]:
        rng, variety = Random(seed), ShelfVariety(self.materials, seed)
        renders: deque[Example] = deque(maxlen=_RENDERS_KEPT)
        owed = float(_RENDERS_AT_START * self.batch_size)
        while True:
            chosen = [
                rng.choice(examples)
                for examples, share in self.photos
                for _ in range(math.ceil(self.batch_size * share) if examples else 0)
            ]
            owed += (self.batch_size - len(chosen)) / _WINDOWS_PER_RENDER
            while owed >= 1:
                shelf = variety.render(_RENDER_PX, _RENDER_PX)
                renders.append(Example(shelf.pixels, shelf.boxes, shelf.doubtful, shelf.regions))
                owed -= 1
            chosen += rng.choices(renders, k=self.batch_size - len(chosen))
            windows = [random_window(example, rng) for example in chosen]
            yield {name: np.stack([window[name] for window in windows]) for name in windows[0]}


def random_window(example: Example, rng: Random) -> dict[str, Array]:
    """A zoomed, stretched and perhaps mirrored square of an example, with its targets."""
    warp = _random_warp(example, rng)
    image = cv2.warpAffine(example.pixels, warp, (SIDE_PX, SIDE_PX))
    boxes, shown = _moved(example.boxes, warp)
    doubtful, doubtful_shown = _moved(example.doubtful, warp)
    clear = (shown >= 0.45) & (sizes(boxes).min(1) >= 5)
    doubtful = np.concatenate([doubtful[doubtful_shown > 0.3], boxes[~clear & (shown > 0.25)]])

    cells = SIDE_PX // CELL_PX
    if example.regions is None:
        regions, counted = np.zeros((2, 2, cells, cells), np.float32)
        for left, top, right, bottom in np.round(boxes[clear] / CELL_PX).astype(int):
            counted[:, top:bottom, left:right] = 1
    else:
        kinds = cv2.warpAffine(example.regions, warp, (SIDE_PX, SIDE_PX), flags=cv2.INTER_NEAREST)
        masks = [(kinds == kind).astype(np.float32) for kind in (Region.GAP, Region.OBSTRUCTION)]
        regions = np.stack([cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA) for mask in masks])
        counted = np.ones_like(regions)
    targets = cell_targets(boxes[clear], doubtful, SIDE_PX)
    return {
        "image": recoloured(image, rng, shuffle_hues=True),
        "regions": regions,
        "regions_counted": counted,
        **targets,
    }


def _random_warp(example: Example, rng: Random) -> Array:
    height, width = example.pixels.shape[:2]
    zoom, stretch = math.exp(rng.uniform(-0.38, 0.2)), math.exp(rng.gauss(0, 0.1))
    # A shelf seen along the aisle, or from above, is foreshortened.
    narrower, lower = (rng.uniform(0.6, 0.9) if rng.random() < 0.08 else 1 for _ in range(2))
    zoom_x, zoom_y = zoom * stretch * narrower, zoom / stretch * lower
    shift_x, shift_y = rng.uniform(SIDE_PX - width * zoom_x, 0), rng.uniform(SIDE_PX - height * zoom_y, 0)
    if rng.random() < 0.5:
        zoom_x, shift_x = -zoom_x, SIDE_PX - shift_x
    # OpenCV moves pixel centres, and boxes are in pixel corners; `_moved` takes this half pixel off again.
    return np.array([[zoom_x, 0, shift_x + (zoom_x - 1) / 2], [0, zoom_y, shift_y + (zoom_y - 1) / 2]])


def _moved(boxes: Boxes, warp: Array) -> tuple[Boxes, Array]:
    """The boxes in the window, and the share of each that it shows."""
    corners = (boxes.reshape(-1, 2, 2) - 0.5) * warp.diagonal() + warp[:, 2] + 0.5
    whole = np.concatenate([corners.min(1), corners.max(1)], 1)
    inside = clipped(whole, SIDE_PX, SIDE_PX)
    return inside, areas(inside) / np.maximum(areas(whole), 1e-6)
