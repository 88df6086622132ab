"""Speaks to an embedder model, ours or a user's."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels, Vectors
from shelfsight.core.errors import InputError
from shelfsight.core.geometry import whole_box
from shelfsight.core.ports import Inference
from shelfsight.core.vectors import unit
from shelfsight.vision.crops import cut_crops
from shelfsight.vision.stored_photos import StoredPhotos

# Small enough that a batch's activations stay in the processor's cache.
_BATCH = 8
_USUAL_SIDE_PX = 224
_TOP_FACE_SHARE = 0.05
_IMAGENET_MEAN = np.array([123.675, 116.28, 103.53], np.float32)
_IMAGENET_DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


def fronts_of(detected: Boxes) -> Boxes:
    """The detector's box takes in a pack's top face, which a pack shot does not show."""
    fronts = detected.copy()
    fronts[:, 1] += _TOP_FACE_SHARE * (detected[:, 3] - detected[:, 1])
    return fronts


class CropForm(NamedTuple):
    """What another process must know to cut crops for a model."""

    input: str
    output: str
    width: int
    height: int


class Embedder:
    """The model takes uint8 crops with channels last, or ImageNet-normalised floats with channels first.

    `load_cutter` gives a model that does the decoding and cutting too, and is called only if there is a `crop_form`.
    """

    def __init__(
        self, inference: Inference, threads: int = 1, load_cutter: Callable[[], Inference] | None = None
    ) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self._inference = inference
        self._input = inference.inputs[0]
        self._normalised = self._input.dtype != "uint8"
        shape, flat = self._input.shape, [output.name for output in inference.outputs if len(output.shape) == 2]
        takes_crops = len(shape) == 4 and shape[1 if self._normalised else 3] in (3, None)
        if len(inference.inputs) != 1 or not takes_crops or not flat or inference.outputs[0].name == "boxes":
            raise InputError(
                inference.name, "not an embedder: it must take a batch of RGB crops and give a vector each"
            )
        self._output = flat[0]
        height, width = shape[2:] if self._normalised else shape[1:3]
        self._size = width or _USUAL_SIDE_PX, height or _USUAL_SIDE_PX
        self.crop_form = None if self._normalised or shape[0] else CropForm(self._input.name, self._output, *self._size)
        self._cutter = load_cutter() if load_cutter and self.crop_form else None

    @cached_property
    def dimensions(self) -> int:
        blank = np.zeros((8, 8, 3), np.uint8)
        return int(self.embed(blank, whole_box(blank)).shape[1])

    def embed(self, pixels: Pixels, boxes: Boxes) -> Vectors:
        """One vector for each box. There must be at least one."""
        step = self._input.shape[0] or _BATCH
        batches = (cut_crops(pixels, boxes[first : first + step], *self._size) for first in range(0, len(boxes), step))
        return self._checked(np.concatenate([self._run(crops) for crops in batches]))

    def embed_many(self, pixels: Pixels, boxes: Boxes) -> Vectors:
        """Likewise, on every thread. Crops are small, so a core for each batch is faster than all cores on one."""
        shares = np.array_split(boxes, min(self._threads, len(boxes)))
        return np.concatenate(list(self._pool.map(lambda share: self.embed(pixels, share), shares)))

    def embed_stored(self, photos: StoredPhotos, key: str, source: str, boxes: Boxes) -> Vectors:
        """Likewise. With a cutter, a plain JPEG is sent as it is, and is decoded here only if the cutter refuses it."""
        if self._cutter and (jpeg := photos.plain_jpeg(key, source)):
            with suppress(InputError):
                answer = self._cutter.run({"jpeg": np.frombuffer(jpeg, np.uint8), "boxes": boxes})
                return self._checked(answer["vectors"])
        return self.embed_many(photos.pixels(key, source), boxes)

    def _checked(self, vectors: Array) -> Vectors:
        if not np.isfinite(vectors).all():
            raise InputError(self._inference.name, "the model gave a vector that is not all numbers")
        return unit(vectors.astype(np.float32))

    def _run(self, crops: Array) -> Array:
        count = len(crops)
        if self._input.shape[0]:
            crops = np.resize(crops, (self._input.shape[0], *crops.shape[1:]))
        if self._normalised:
            crops = ((crops - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).transpose(0, 3, 1, 2).astype(self._input.dtype)
        return self._inference.run({self._input.name: crops})[self._output][:count]
