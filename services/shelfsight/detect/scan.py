"""Runs a detector over a photo at the scale that suits its products, in tiles if need be."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import areas, centres, clipped, sizes
from shelfsight.detect.models import CELL_PX, DetectorModel
from shelfsight.detect.suppression import suppress
from shelfsight.vision.crops import scaled

LEAST_SCORE = 0.05
SURE_SCORE = 0.5
_SURVEY_PX = 640
_IDEAL_PRODUCT_PX = 54
_CLOSE_ENOUGH = 1.25
_MOST_ZOOM = 2
_MOST_SCANNED_PX = 5120
_LEAST_SCANNED_PX = 160
_CLOSE_UP_PRODUCTS = 8
_MOST_RESCANS = 3
_TILE_OVERLAP_SHARE = 0.2
_AFAR = 0.7


@dataclass(frozen=True)
class Scan:
    """Boxes are in the photo's pixels, best first. `regions` has one cell for every `CELL_PX / scale` of them."""

    scale: float
    boxes: Boxes
    scores: Array
    regions: Array | None

    @property
    def sure_boxes(self) -> Boxes:
        return self.boxes[self.scores >= SURE_SCORE]

    @property
    def best_score(self) -> float:
        return float(self.scores.max(initial=0))


def scan_photo(model: DetectorModel, pixels: Pixels) -> tuple[Scan, Scan]:
    """A survey of the whole photo, and the scan that shows its products best. They may be the same one."""
    height, width = pixels.shape[:2]
    longest = max(width, height)
    most = min(_MOST_ZOOM, _MOST_SCANNED_PX / longest)
    # By area, so that a panorama of an aisle is surveyed in as much detail as any other photo.
    survey = latest = _scan(model, pixels, min(most, _SURVEY_PX * math.sqrt(0.75 / (width * height))))
    for _ in range(_MOST_RESCANS):
        if len(latest.sure_boxes):
            wanted = _IDEAL_PRODUCT_PX / float(np.median(np.sqrt(areas(latest.sure_boxes))))
        elif latest is survey:
            wanted = min(1, survey.scale * 2.5)  # The products may be too small to have shown at all.
        else:
            latest = survey
            break
        wanted = min(most, max(wanted, _LEAST_SCANNED_PX / longest))
        if 1 / _CLOSE_ENOUGH < wanted / latest.scale < _CLOSE_ENOUGH:
            break
        latest = _scan(model, pixels, wanted)
    if len(survey.sure_boxes) < _CLOSE_UP_PRODUCTS:
        # A pack that fills the photo is seen in pieces, and their size does not give that away.
        least = min(most, _LEAST_SCANNED_PX / longest)
        distant = latest if latest.scale == least else _scan(model, pixels, least)
        if distant.best_score >= max(SURE_SCORE, survey.best_score, latest.best_score):
            return survey, distant
    return survey, latest


def scan_from_afar(model: DetectorModel, pixels: Pixels, closest: Scan) -> Scan:
    """Each cell takes in more of its surroundings, and less of what lies at the back of the shelf."""
    return _scan(model, pixels, closest.scale * _AFAR)


def _scan(model: DetectorModel, photo: Pixels, scale: float) -> Scan:
    pixels = scaled(photo, scale)
    height, width = pixels.shape[:2]
    regions = np.zeros((2, -(-height // CELL_PX), -(-width // CELL_PX)), np.float32) if model.has_regions else None
    all_boxes, all_scores = [], []
    for (left, x_from, x_to), (top, y_from, y_to) in itertools.product(
        tile_spans(width, model.tile[0]), tile_spans(height, model.tile[1])
    ):
        found = model.propose(pixels[top : top + model.tile[1], left : left + model.tile[0]])
        likely = found.scores >= LEAST_SCORE
        boxes = clipped(found.boxes[likely] + np.array([left, top] * 2), width, height)
        # Each tile answers for its own middle, plus a margin so that no product falls between two.
        middle, margin = centres(boxes), 2 * CELL_PX
        own = ((middle > (x_from - margin, y_from - margin)) & (middle < (x_to + margin, y_to + margin))).all(1)
        own &= (sizes(boxes) >= 2).all(1)
        all_boxes.append(boxes[own])
        all_scores.append(found.scores[likely][own])
        if regions is not None and found.regions is not None:
            part = found.regions[:, (y_from - top) // CELL_PX :, (x_from - left) // CELL_PX :]
            row, column = y_from // CELL_PX, x_from // CELL_PX
            regions[:, row : row + part.shape[1], column : column + part.shape[2]] = part
    boxes, scores = suppress(np.concatenate(all_boxes), np.concatenate(all_scores))
    to_photo = np.array([photo.shape[1] / width, photo.shape[0] / height] * 2, np.float32)
    return Scan(scale, boxes * to_photo, scores, regions)


def tile_spans(length: int, tile: int) -> list[tuple[int, int, int]]:
    """Overlapping tiles along one side: where each starts, and the stretch that it answers for.

    >>> tile_spans(500, 640)
    [(0, 0, 500)]
    >>> tile_spans(1000, 640)
    [(0, 0, 496), (360, 496, 1000)]
    """
    count = max(1, math.ceil((length - tile) / (tile * (1 - _TILE_OVERLAP_SHARE))) + 1)
    starts = [math.ceil(start / CELL_PX) * CELL_PX for start in np.linspace(0, max(0, length - tile), count)]
    seams = [(start + tile + following) // 2 // CELL_PX * CELL_PX for start, following in itertools.pairwise(starts)]
    return list(zip(starts, [0, *seams], [*seams, length], strict=True))
