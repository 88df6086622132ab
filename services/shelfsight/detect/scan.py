"""Runs a detector over a photo at the scale that suits its products, in tiles if need be."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import areas, centres, clipped, sizes
from shelfsight.detect.models import CELL_PX, STRIDE_PX, DetectorModel
from shelfsight.detect.photo import Photo
from shelfsight.detect.suppression import suppress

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


def scan_photo(model: DetectorModel, photo: Photo) -> tuple[Scan, Scan]:
    """A survey of the whole photo, and the scan that shows its products best. They may be the same one."""
    # By area, so that a panorama of an aisle is surveyed in as much detail as any other photo.
    survey = latest = scan_at(
        model, photo, _allowed(_SURVEY_PX * math.sqrt(0.75 / (photo.width * photo.height)), photo)
    )
    for _ in range(_MOST_RESCANS):
        if len(latest.sure_boxes):
            wanted = _ideal_scale(latest)
        elif latest is survey:
            wanted = min(1, survey.scale * 2.5)  # The products may be too small to have shown at all.
        else:
            latest = survey
            break
        wanted = _allowed(wanted, photo)
        if _is_close(wanted, latest.scale):
            break
        latest = scan_at(model, photo, wanted)
    if len(survey.sure_boxes) < _CLOSE_UP_PRODUCTS:
        # A pack that fills the photo is seen in pieces, and their size does not give that away.
        least = _allowed(0, photo)
        distant = latest if latest.scale == least else scan_at(model, photo, least)
        if distant.best_score >= max(SURE_SCORE, survey.best_score, latest.best_score):
            return survey, distant
    return survey, latest


def still_suits(scan: Scan, photo: Photo) -> bool:
    """Whether `scan_photo` would be content with this scale for the products in it."""
    return len(scan.sure_boxes) >= _CLOSE_UP_PRODUCTS and _is_close(_allowed(_ideal_scale(scan), photo), scan.scale)


def _ideal_scale(scan: Scan) -> float:
    return _IDEAL_PRODUCT_PX / float(np.median(np.sqrt(areas(scan.sure_boxes))))


def _allowed(scale: float, photo: Photo) -> float:
    longest = max(photo.width, photo.height)
    return min(_MOST_ZOOM, _MOST_SCANNED_PX / longest, max(scale, _LEAST_SCANNED_PX / longest))


def _is_close(scale: float, other: float) -> bool:
    return 1 / _CLOSE_ENOUGH < scale / other < _CLOSE_ENOUGH


def scan_at(model: DetectorModel, photo: Photo, scale: float) -> Scan:
    pixels = photo.at(scale)
    height, width = pixels.shape[:2]
    regions = np.zeros((2, -(-height // CELL_PX), -(-width // CELL_PX)), np.float32) if model.has_regions else None
    all_boxes, all_scores = [], []
    tile = model.tile if model.is_fixed else (_least_tile(width, model.tile[0]), _least_tile(height, model.tile[1]))
    for (left, x_from, x_to), (top, y_from, y_to) in itertools.product(
        tile_spans(width, tile[0]), tile_spans(height, tile[1])
    ):
        found = model.propose(pixels[top : top + tile[1], left : left + tile[0]])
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
    return Scan(scale, boxes / photo.factors(scale), scores, regions)


def tile_spans(length: int, tile: int) -> list[tuple[int, int, int]]:
    """Overlapping tiles along one side: where each starts, and the stretch that it answers for.

    >>> tile_spans(500, 640)
    [(0, 0, 500)]
    >>> tile_spans(1000, 640)
    [(0, 0, 496), (360, 496, 1000)]
    """
    spaced = np.linspace(0, max(0, length - tile), _tile_count(length, tile))
    starts = [math.ceil(start / CELL_PX) * CELL_PX for start in spaced]
    seams = [(start + tile + following) // 2 // CELL_PX * CELL_PX for start, following in itertools.pairwise(starts)]
    return list(zip(starts, [0, *seams], [*seams, length], strict=True))


def _least_tile(length: int, largest: int) -> int:
    """The smallest that needs no more tiles than the largest does.

    >>> _least_tile(1700, 1600)
    960
    """
    covered_tiles = 1 + (_tile_count(length, largest) - 1) * (1 - _TILE_OVERLAP_SHARE)
    return math.ceil(length / covered_tiles / STRIDE_PX) * STRIDE_PX


def _tile_count(length: int, tile: int) -> int:
    return max(1, math.ceil((length - tile) / (tile * (1 - _TILE_OVERLAP_SHARE))) + 1)
