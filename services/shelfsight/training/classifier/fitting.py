"""From photos in memory to a trained classifier."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import torch
from torch import nn

from shelfsight.core.arrays import Array
from shelfsight.training.classifier.folders import ClassPhotos
from shelfsight.training.classifier.network import ClassifierNetwork, Features
from shelfsight.training.inference import describe
from shelfsight.training.long_tail.draws import Draws, blended
from shelfsight.training.long_tail.head import Head
from shelfsight.training.long_tail.stages import Stages, sub_class_counts
from shelfsight.training.loop import Batch, Losses, fit, mixed_precision
from shelfsight.training.options import ClassifierOptions

_SHIFT_SHARE = 1 / 8


def fit_classifier(photos: ClassPhotos, options: ClassifierOptions) -> ClassifierNetwork:
    if options.epochs:
        options = replace(options, steps=math.ceil(options.epochs * len(photos.labels) / options.batch_size))
    torch.manual_seed(options.seed)
    features = Features(options.backbone, options.side_px, pretrained=options.pretrained)
    first_features = partial(describe, features, photos.pixels, options.side_px, "Clustering")
    counts = sub_class_counts(options.strategy, photos.labels, first_features)
    stages = Stages(Head(features.size, counts, options.strategy), options.strategy, photos.labels, options.steps)
    batches = _Batches(photos.pixels, Draws(photos.labels, options.strategy, options.batch_size))
    fit(ClassifierObjective(features, stages), batches, options, data_id=f"{photos.names}{stages.data_id}")
    return ClassifierNetwork(features, stages.head).eval()


class ClassifierObjective(nn.Module):
    def __init__(self, features: Features, stages: Stages) -> None:
        super().__init__()
        self.features = features
        self.stages = stages

    def forward(self, batch: Batch) -> Iterator[Losses]:
        with mixed_precision():
            features = self.features(batch["pictures"])
        yield {"backbone": self.stages.backbone_loss(features, batch)}
        if self.stages.sub_classes:
            yield {"mapper": self.stages.mapper_loss(features, batch)}


@dataclass(frozen=True)
class _Batches:
    """Photos shifted, and half of them mirrored. Colours stay, as they may be what tells two classes apart."""

    pixels: Array
    draws: Draws

    def __call__(self, seed: int) -> Iterator[dict[str, Array]]:
        rng = np.random.default_rng(seed)
        for draw in self.draws.batches(rng):
            yield draw | {"pictures": blended(self._moved(draw["positions"], rng), draw)}

    def _moved(self, positions: Array, rng: np.random.Generator) -> Array:
        side = self.pixels.shape[1]
        margin = round(side * _SHIFT_SHARE)
        pictures = self.pixels[positions]
        for picture, (top, left) in zip(pictures, rng.integers(0, 2 * margin + 1, (len(positions), 2)), strict=True):
            padded = cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_REFLECT_101)
            window = padded[top : top + side, left : left + side]
            picture[...] = cv2.flip(window, 1) if rng.random() < 0.5 else window
        return pictures
