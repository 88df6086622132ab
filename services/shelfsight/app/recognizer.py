"""The Python API: detect, embed and search, wired to the in-process adapters."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.app.gallery import embed_gallery
from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.errors import InputError, OnError, raise_error
from shelfsight.core.geometry import as_boxes, reading_order, whole_box
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.core.recognition import Box, Product, Recognition
from shelfsight.detect.detector import DEFAULT_MIN_SCORE, Detections, Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.search.naming import Naming, name_crops
from shelfsight.search.rescoring import Rescoring
from shelfsight.vision.catalog import without_margins
from shelfsight.vision.photos import read_photo

Location: TypeAlias = str | PathLike[str]

_COMPANY = "default"
_MOST_THREADS = 8


class Recognizer:
    """Finds and names the products in photos. Build it once and reuse it, from any number of threads.

    Args:
        catalog: A folder of pack shots, or several.
        labels: A labelled dataset, or several. With neither of these, products get boxes and no names.
        detector: An ONNX model to find products with, in place of the shipped one.
        embedder: Likewise, to compare crops with.
        on_error: Called for each unusable file in the catalogue or the labels. By default the first one raises.

    Raises:
        InputError: For a missing folder, a model that does not fit, or a bad file.
    """

    def __init__(
        self,
        catalog: Location | Sequence[Location] | None = None,
        labels: Location | Sequence[Location] | None = None,
        *,
        detector: Location | None = None,
        embedder: Location | None = None,
        on_error: OnError = raise_error,
    ) -> None:
        products = DetectorModel(OnnxInference(Path(detector or SHIPPED_DETECTOR)))
        regions = products if products.has_regions else DetectorModel(OnnxInference(SHIPPED_DETECTOR))
        self._detector = Detector(products, regions)
        # Crops are small, so a core for each batch is faster than all cores on one.
        self._embedder = Embedder(OnnxInference(Path(embedder or SHIPPED_EMBEDDER), threads=1))
        self._threads = min(_MOST_THREADS, os.cpu_count() or 1)
        self._pool = ThreadPoolExecutor(self._threads)

        gallery = embed_gallery(self._embedder, _paths(catalog), _paths(labels), self._pool, on_error)
        self._index = ExactIndex()
        self._rescoring = None
        if gallery.product_ids:
            vectors = np.concatenate(gallery.vectors)
            self._index.add(_COMPANY, gallery.product_ids, vectors)
            self._rescoring = Rescoring.fit(gallery.product_ids, vectors, gallery.looks)

    @property
    def product_ids(self) -> list[str]:
        """Every product that it can name."""
        return list(self._rescoring.appearances) if self._rescoring else []

    def recognize(
        self, photo: Location | Pixels, *, whole_image: bool = False, min_score: float = DEFAULT_MIN_SCORE
    ) -> Recognition:
        """Products come row by row, from the top left.

        Args:
            photo: A path, or an upright RGB array of uint8.
            whole_image: Treat the photo as one product, and skip the detector.
            min_score: The detector's threshold.

        Raises:
            InputError: If the photo cannot be read.
        """
        pixels = _checked(photo) if isinstance(photo, np.ndarray) else read_photo(Path(photo))
        if whole_image:
            found = Detections(whole_box(pixels), np.ones(1), as_boxes([]), as_boxes([]))
            trimmed = without_margins(pixels)
            namings = self._name(trimmed, whole_box(trimmed))
        else:
            found = self._detector.detect(pixels, min_score)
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
        if self._rescoring is None or not len(boxes):
            return [Naming()] * len(boxes)
        shares = np.array_split(boxes, min(self._threads, len(boxes)))
        vectors = np.concatenate(list(self._pool.map(lambda share: self._embedder.embed(pixels, share), shares)))
        return name_crops(vectors, self._index, _COMPANY, self._rescoring)


def _paths(locations: Location | Sequence[Location] | None) -> list[Path]:
    return [Path(locations)] if isinstance(locations, str | PathLike) else [Path(one) for one in locations or ()]


def _checked(pixels: Pixels) -> Pixels:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError("photo", f"an array must be height x width x 3 of uint8, not {pixels.shape} of {pixels.dtype}")
    return np.ascontiguousarray(pixels)


def _rounded(boxes: Boxes) -> tuple[Box, ...]:
    return tuple(map(tuple, boxes.round().astype(int).tolist()))
