"""The Python API: detect, embed and search, wired to the in-process adapters."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.local_inference import load_model, workers
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.app.gallery import embed_gallery
from shelfsight.app.photo_reader import PhotoReader
from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError, OnError, raise_error
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER, Precision
from shelfsight.core.names import DEFAULT_COMPANY
from shelfsight.core.recognition import Recognition
from shelfsight.detect.detector import DEFAULT_MIN_SCORE, Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder
from shelfsight.search.space import NO_PRODUCT, SearchSpace
from shelfsight.vision.photos import read_photo

Location: TypeAlias = str | PathLike[str]


class Recognizer:
    """Finds and names the products in photos. Build it once and reuse it, from any number of threads.

    Args:
        catalog: A folder of pack shots, or several.
        labels: A labelled dataset, or several. With neither of these, products get boxes and no names.
        detector: An ONNX model to find products with, in place of the shipped one.
        embedder: Likewise, to compare crops with.
        precision: `half` is bfloat16, where the processor has it. `auto` is that for the shipped models alone.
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
        precision: Precision = "auto",
        on_error: OnError = raise_error,
    ) -> None:
        with ThreadPoolExecutor(1) as loader:
            loading = loader.submit(_load_detector, Path(detector or SHIPPED_DETECTOR), precision)
            path = Path(embedder or SHIPPED_EMBEDDER)
            embedding = (
                Embedder(load_model(path, precision, workers()), workers()) if catalog or labels or embedder else None
            )
            detecting = loading.result()
        space, gallery = SearchSpace(ExactIndex(), SqliteState(), ""), []
        if embedding:
            gallery = embed_gallery(detecting, embedding, _paths(catalog), _paths(labels), workers(), on_error)
        space.replace(DEFAULT_COMPANY, gallery)
        self._product_ids = sorted({name for batch in gallery for name in batch.product_ids} - {NO_PRODUCT})
        self._reader = PhotoReader(detecting, embedding, space if gallery else None)

    @property
    def product_ids(self) -> list[str]:
        """Every product that it can name."""
        return list(self._product_ids)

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
        return self._reader.read(pixels, whole_image=whole_image, min_score=min_score)


def _load_detector(path: Path, precision: Precision) -> Detector:
    products = DetectorModel(load_model(path, precision))
    return Detector(
        products, products if products.has_regions else DetectorModel(load_model(SHIPPED_DETECTOR, precision))
    )


def _paths(locations: Location | Sequence[Location] | None) -> list[Path]:
    return [Path(locations)] if isinstance(locations, str | PathLike) else [Path(one) for one in locations or ()]


def _checked(pixels: Pixels) -> Pixels:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError("photo", f"an array must be height x width x 3 of uint8, not {pixels.shape} of {pixels.dtype}")
    return np.ascontiguousarray(pixels)
