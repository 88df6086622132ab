"""Loads the real photos and fonts that a training run is given."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.arrays import Array, Pixels, Vectors
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.geometry import areas, clipped, grown, whole_box
from shelfsight.detect.detector import Detections, Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder
from shelfsight.simulator.materials import Materials
from shelfsight.vision.crops import cut, scaled
from shelfsight.vision.fonts import checked_font
from shelfsight.vision.labels.dataset import LabelledPhoto, read_labels
from shelfsight.vision.photos import find_files, find_photos, read_photo

_ARTWORK_PX = 192
_VIEW_PX = 192
_LEAST_CROP_PX = 32
_CROPS_PER_PHOTO = 160
_CROP_SCORE = 0.6

_Item = TypeVar("_Item")


def tracked(items: Sequence[_Item], title: str) -> Iterator[_Item]:
    yield from track(items, title, console=Console(stderr=True), disable=not items)


def read_photos(folders: Sequence[Path], title: str, on_error: OnError) -> Iterator[Pixels]:
    for folder in folders:
        if not (paths := find_photos(folder, on_error)):
            raise InputError(folder, "no photos in this folder")
        for path in tracked(paths, title):
            try:
                yield read_photo(path)
            except InputError as error:
                on_error(error)


def read_labelled(datasets: Sequence[Path], on_error: OnError) -> Iterator[tuple[Pixels, LabelledPhoto]]:
    for photo in tracked([photo for dataset in datasets for photo in read_labels(dataset, on_error)], "Reading labels"):
        try:
            yield read_photo(photo.path), photo
        except InputError as error:
            on_error(error)


def load_materials(
    artwork: Sequence[Path], fonts: Sequence[Path], fronts: Sequence[Pixels], on_error: OnError
) -> Materials:
    photos = [at_most(photo, _ARTWORK_PX) for photo in read_photos(artwork, "Reading artwork", on_error)]
    faces = [path for folder in fonts for path in find_files(folder) if path.suffix.lower() in (".ttf", ".otf")]
    return Materials(photos, fronts, list(map(checked_font, faces)))


def load_detector(path: Path) -> Detector:
    model = DetectorModel(OnnxInference(path))
    return Detector(model, model)


def embed_crops(model: Path, crops: Sequence[Pixels]) -> Vectors:
    embedder = Embedder(OnnxInference(model))
    return np.array([embedder.embed(crop, whole_box(crop))[0] for crop in tracked(crops, f"Testing {model.name}")])


def at_most(pixels: Pixels, size_px: int) -> Pixels:
    return scaled(pixels, min(1, size_px / np.sqrt(pixels.shape[0] * pixels.shape[1])))


def clearest_boxes(found: Detections) -> Array:
    """Products that are sure and large enough to learn artwork from."""
    return found.boxes[(found.scores >= _CROP_SCORE) & (areas(found.boxes) >= _LEAST_CROP_PX**2)][:_CROPS_PER_PHOTO]


def view_of(pixels: Pixels, box: Array) -> tuple[Pixels, Array]:
    """A small copy of a product with a margin around it, and its box in that copy."""
    outer = clipped(grown(box, 0.12), pixels.shape[1], pixels.shape[0])[0].round()
    part = cut(pixels, outer)
    view = at_most(part, _VIEW_PX)
    return view, (box - np.tile(outer[:2], 2)) * np.float32(len(view) / len(part))
