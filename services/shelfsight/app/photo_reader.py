"""Detect, embed and search on one photo, with no memory of any other."""

from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.geometry import as_boxes, reading_order, whole_box
from shelfsight.core.names import DEFAULT_COMPANY
from shelfsight.core.naming import Naming
from shelfsight.core.recognition import Box, Product, Recognition
from shelfsight.detect.detector import DEFAULT_MIN_SCORE, Detections, Detector
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.search.space import SearchSpace
from shelfsight.vision.catalog import without_margins


@dataclass(frozen=True)
class PhotoReader:
    """With no embedder or no search space, products get boxes only."""

    detector: Detector
    embedder: Embedder | None
    space: SearchSpace | None
    company: str = DEFAULT_COMPANY
    store: str = ""

    def read(self, pixels: Pixels, *, whole_image: bool = False, min_score: float = DEFAULT_MIN_SCORE) -> Recognition:
        if whole_image:
            found = Detections(whole_box(pixels), np.ones(1), as_boxes([]), as_boxes([]))
            trimmed = without_margins(pixels)
            namings = self._name(trimmed, whole_box(trimmed))
        else:
            found = self.detector.detect(pixels, min_score)
            namings = self._name(pixels, fronts_of(found.boxes))
        boxes, scores = _rounded(found.boxes), found.scores.tolist()
        products = tuple(
            Product(boxes[i], round(scores[i], 4), namings[i].product_id, namings[i].confidence, namings[i].candidates)
            for i in reading_order(found.boxes)
        )
        return Recognition(
            pixels.shape[1], pixels.shape[0], products, _rounded(found.gaps), _rounded(found.obstructions)
        )

    def _name(self, pixels: Pixels, boxes: Boxes) -> list[Naming]:
        if self.embedder is None or self.space is None or not len(boxes):
            return [Naming()] * len(boxes)
        vectors = self.embedder.embed_many(pixels, boxes)
        return self.space.search(self.company, self.store, vectors).namings


def _rounded(boxes: Boxes) -> tuple[Box, ...]:
    return tuple(map(tuple, boxes.round().astype(int).tolist()))
