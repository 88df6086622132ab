"""The published recipe, written plainly: Pillow crops at 224 pixels, ViT-B/32, and one search for each crop.

Its speed does not depend on its weights, so they are random.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import timm
import torch
from PIL import Image

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.arrays import Array, Boxes

_SIDE_PX, _BATCH, _DIMENSIONS = 224, 32, 512
_TIMED_CROPS = 128

_Network = Callable[[Array], Array]


@dataclass(frozen=True)
class RecipeTimes:
    """Seconds for a frame. The first two are cropping and embedding alone: no decoding, detection or search."""

    reference_s: float
    peer_s: float
    search_s: float


def time_recipe(photos: Sequence[tuple[Image.Image, Boxes]], gallery_size: int) -> RecipeTimes:
    """Timed on an even sample of the true boxes, and scaled to the mean number in a frame."""
    places = [(image, tuple(box)) for image, boxes in photos for box in boxes.tolist()]
    sample = [places[round(at)] for at in np.linspace(0, len(places) - 1, _TIMED_CROPS)]
    share = len(places) / len(photos) / len(sample)
    gallery = np.random.default_rng(0).standard_normal((gallery_size, _DIMENSIONS), np.float32)
    seconds = []
    for network in _networks():
        start = time.perf_counter()
        batches = (np.stack([_crop(*one) for one in sample[at : at + _BATCH]]) for at in range(0, len(sample), _BATCH))
        vectors = np.concatenate([network(batch) for batch in batches])
        seconds.append(time.perf_counter() - start)
    start = time.perf_counter()
    for vector in vectors:
        np.argsort(-(gallery @ vector))[:10]
    return RecipeTimes(*(share * one for one in (*seconds, time.perf_counter() - start)))


def _crop(image: Image.Image, box: tuple[float, ...]) -> Array:
    left, top, right, bottom = box
    crop = image.crop((left, top, right, bottom)).resize((_SIDE_PX, _SIDE_PX))
    return (np.asarray(crop, np.float32) / 127.5 - 1).transpose(2, 0, 1)


@cache
def _networks() -> tuple[_Network, _Network]:
    """In PyTorch and, as the tuned peer, in ONNX Runtime. Both use every core, and have been warmed up."""
    vit = timm.create_model("vit_base_patch32_224", num_classes=_DIMENSIONS).eval().requires_grad_(False)
    blank = torch.zeros(_BATCH, 3, _SIDE_PX, _SIDE_PX)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(vit, (blank,), path := Path(folder, "vit.onnx"), input_names=["crops"], verbose=False)
        peer = OnnxInference(path)
    networks: tuple[_Network, _Network] = (
        lambda crops: np.asarray(vit(torch.from_numpy(crops))),
        lambda crops: peer.run({"crops": crops})[peer.outputs[0].name],
    )
    for network in networks:
        network(blank.numpy())
    return networks
