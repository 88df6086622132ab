"""Everything that can be seen in a photo without knowing a product's name."""

from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import areas, clipped
from shelfsight.detect.holes import find_holes
from shelfsight.detect.models import DetectorModel
from shelfsight.detect.regions import find_gaps, find_obstructions
from shelfsight.detect.runs import weigh_by_neighbours
from shelfsight.detect.scan import scan_from_afar, scan_photo
from shelfsight.detect.suppression import suppress

DEFAULT_MIN_SCORE = 0.35
"""Raising it drops false boxes on signs and on packs behind, and loses dim or half-hidden products."""
_TOO_LARGE_PX = 170
"""A pack this large in a close scan may be cut by a tile or seen in pieces, so the survey's box for it counts too."""


@dataclass(frozen=True)
class Detections:
    boxes: Boxes
    scores: Array
    gaps: Boxes
    obstructions: Boxes


class Detector:
    """`regions` finds the gaps and obstructions. It is the same model as `products` unless that one cannot."""

    def __init__(self, products: DetectorModel, regions: DetectorModel) -> None:
        self._products = products
        self._regions = regions

    def detect(self, pixels: Pixels, min_score: float = DEFAULT_MIN_SCORE) -> Detections:
        survey, closest = scan_photo(self._products, pixels)
        boxes, scores = closest.boxes, closest.scores
        if closest.scale > survey.scale:
            large = np.sqrt(areas(survey.boxes)) * closest.scale > _TOO_LARGE_PX
            boxes, scores = suppress(np.vstack([boxes, survey.boxes[large]]), np.append(scores, survey.scores[large]))
        if self._regions is not self._products:
            survey, closest = scan_photo(self._regions, pixels)
        height, width = pixels.shape[:2]
        scores = weigh_by_neighbours(boxes, scores)
        shown = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= min_score)]
        gaps, obstructions = find_gaps(closest, pixels), find_obstructions(survey, pixels)
        packs = closest.boxes[closest.scores >= DEFAULT_MIN_SCORE]
        holes = find_holes(
            pixels, packs, np.vstack([gaps, obstructions]), lambda: scan_from_afar(self._regions, pixels, closest)
        )
        return Detections(
            clipped(boxes[shown], width, height),
            scores[shown],
            clipped(np.vstack([gaps, holes]), width, height),
            clipped(obstructions, width, height),
        )
