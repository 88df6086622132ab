"""Everything that can be seen in a photo without knowing a product's name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.errors import InputError
from shelfsight.core.geometry import areas, as_boxes, clipped, intersections, sizes
from shelfsight.detect.changes import with_packs_touched
from shelfsight.detect.holes import find_holes
from shelfsight.detect.models import CELL_PX, DetectorModel
from shelfsight.detect.photo import Photo
from shelfsight.detect.regions import find_gaps, find_obstructions, may_be_obstructed
from shelfsight.detect.runs import weigh_by_neighbours
from shelfsight.detect.scan import Scan, scan_at, scan_photo, still_suits
from shelfsight.detect.suppression import suppress
from shelfsight.detect.windows import rescan

DEFAULT_MIN_SCORE = 0.35
"""Raising it drops false boxes on signs and on packs behind, and loses dim or half-hidden products."""
MOST_BOXES = 5000
_TOO_LARGE_PX = 170
"""A pack this large in a close scan may be cut by a tile or seen in pieces, so the survey's box for it counts too."""
_CONTEXT_PX = 16
_AFAR, _AFAR_CONTEXT_PX = 0.7, 64
_LEAST_WINDOWED_PIXELS = 300_000
"""A smaller picture is cheap to scan whole, which gives each cell all of its surroundings."""


@dataclass(frozen=True)
class Detections:
    boxes: Boxes
    scores: Array
    gaps: Boxes
    obstructions: Boxes


class Detector:
    """`regions` finds the gaps and obstructions. It is the same model as `products` unless that one cannot."""

    def __init__(self, products: DetectorModel, regions: DetectorModel) -> None:
        self._models = [products] if regions is products else [products, regions]

    def detect(self, pixels: Pixels, min_score: float = DEFAULT_MIN_SCORE) -> Detections:
        photo = Photo(pixels)
        return self.read(photo, self.scan(photo), min_score)

    def scan(self, photo: Photo) -> list[Scan]:
        """A survey and a close scan, by each model in turn."""
        return [scan for model in self._models for scan in scan_photo(model, photo)]

    def scan_changes(self, photo: Photo, earlier: Sequence[Scan], changes: Boxes) -> list[Scan]:
        """Likewise, given the scans of a photo that differs from this one only within `changes`."""
        pairs = zip(self._models, earlier[::2], earlier[1::2], strict=True)
        return [scan for model, survey, closest in pairs for scan in _updated(model, photo, survey, closest, changes)]

    def read(self, photo: Photo, scans: Sequence[Scan], min_score: float) -> Detections:
        survey, closest = scans[:2]
        boxes, scores = closest.boxes, closest.scores
        if closest.scale > survey.scale:
            large = _too_large(survey.boxes, closest)
            boxes, scores = suppress(np.vstack([boxes, survey.boxes[large]]), np.append(scores, survey.scores[large]))
        survey, closest = scans[-2:]
        height, width = photo.height, photo.width
        scores = weigh_by_neighbours(boxes, scores)
        shown = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= min_score)]
        if np.count_nonzero(scores >= DEFAULT_MIN_SCORE) > MOST_BOXES:
            raise InputError("the photo", f"more than the limit of {MOST_BOXES:,} packs; photograph less at a time")
        gaps, obstructions = find_gaps(closest, photo), find_obstructions(survey, photo)
        packs = closest.boxes[closest.scores >= DEFAULT_MIN_SCORE]
        holes = find_holes(
            photo.pixels, packs, np.vstack([gaps, obstructions]), partial(self._from_afar, photo, closest)
        )
        return Detections(
            clipped(boxes[shown], width, height),
            scores[shown],
            clipped(np.vstack([gaps, holes]), width, height),
            clipped(obstructions, width, height),
        )

    def _from_afar(self, photo: Photo, closest: Scan, places: Boxes) -> Scan:
        """Each cell takes in more of its surroundings, and less of what lies at the back of the shelf."""
        scale = closest.scale * _AFAR
        if photo.width * photo.height * scale**2 < _LEAST_WINDOWED_PIXELS:
            return scan_at(self._models[-1], photo, scale)
        cells = [math.ceil(side / CELL_PX) for side in photo.at(scale).shape[:2]]
        blank = Scan(scale, as_boxes([]), np.zeros(0, np.float32), np.zeros((2, *cells), np.float32))
        return rescan(self._models[-1], photo, blank, places, _AFAR_CONTEXT_PX)


def _updated(model: DetectorModel, photo: Photo, survey: Scan, closest: Scan, changes: Boxes) -> tuple[Scan, Scan]:
    places = with_packs_touched(changes, closest.boxes[closest.scores >= DEFAULT_MIN_SCORE])
    # A sliver that is in no pack is a shadow's edge.
    places = places[sizes(places).min(1) * closest.scale >= CELL_PX]
    if not len(places):
        return survey, closest
    closest = rescan(model, photo, closest, places, _CONTEXT_PX)
    if not still_suits(closest, photo):
        return scan_photo(model, photo)
    # The survey is what finds obstructions and the largest packs.
    large = np.vstack([boxes[_too_large(boxes, closest)] for boxes in (places, survey.boxes)])
    if intersections(places, large).any() or any(may_be_obstructed(scan, places) for scan in (survey, closest)):
        survey = scan_at(model, photo, survey.scale)
    return survey, closest


def _too_large(boxes: Boxes, scan: Scan) -> Array:
    return np.asarray(np.sqrt(areas(boxes)) * scan.scale > _TOO_LARGE_PX)
