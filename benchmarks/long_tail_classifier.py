"""One classifier run of the long-tail benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from long_tail_sets import Split

from shelfsight.training.classifier.accuracy import Accuracy, measure
from shelfsight.training.classifier.fitting import fit_classifier
from shelfsight.training.classifier.folders import ClassPhotos
from shelfsight.training.classifier.network import ClassifierNetwork
from shelfsight.training.inference import describe
from shelfsight.training.long_tail.strategy import Relabelling, parse_strategy
from shelfsight.training.long_tail.sub_classes import SubClasses
from shelfsight.training.options import RESNET32, ClassifierOptions


@dataclass(frozen=True)
class ClassifierRuns:
    """With `explain`, a run with relabelling also says how its sub-classes turned out."""

    load: Callable[[Path, int], Split]
    backbone: str
    side_px: int
    steps: int
    batch_size: int
    learning_rate: float
    explain: bool = False

    @property
    def schedule(self) -> str:
        return f"{self.backbone}, {self.side_px} px, {self.steps} steps of {self.batch_size}, rate {self.learning_rate}"

    def run(self, data: Path, scratch: Path, strategy: str, seed: int) -> dict[str, Any]:
        split = self.load(data, self.side_px)
        options = ClassifierOptions(
            out=scratch / "classifier.onnx",
            backbone=self.backbone,
            pretrained=self.backbone != RESNET32,
            side_px=self.side_px,
            strategy=parse_strategy(strategy),
            steps=self.steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            seed=seed,
        )
        network = fit_classifier(split.train, options)
        options.checkpoint.unlink()

        features = describe(network.features, split.test.pixels, self.side_px, "Testing")
        head = network.head.cpu().requires_grad_(False)
        figures = summary(_measure(split, head(features).argmax(1)))
        if self.explain and options.strategy.relabelling:
            owners = torch.repeat_interleave(torch.tensor(head.counts))
            figures["without_mapper"] = _measure(split, owners[head.scores(features).argmax(1)]).balanced
            figures["counts"] = head.counts
            if strategy == "relabel":
                figures |= self._intervals(network, split.train)
        return figures

    def _intervals(self, network: ClassifierNetwork, photos: ClassPhotos) -> dict[str, Any]:
        """How the largest class spreads over its intervals, and how much of it stays put in another batch."""
        labels = torch.from_numpy(photos.labels)
        features = describe(network.features, photos.pixels, self.side_px, "Explaining")
        sub_classes = SubClasses(torch.tensor(network.head.counts), features.shape[1], labels, Relabelling())
        first, second = torch.zeros_like(labels), torch.zeros_like(labels)
        for pseudo_labels in (first, second):
            for batch in torch.split(torch.randperm(len(labels)), self.batch_size):
                pseudo_labels[batch] = sub_classes(features[batch], labels[batch], batch)
        largest = int(photos.sizes.argmax())
        spread = second.bincount(minlength=len(sub_classes.owners))[sub_classes.owners == largest]
        kept = (first == second)[labels == largest]
        return {"interval_sizes": spread.tolist(), "same_interval": float(np.mean(kept.numpy()))}


def summary(accuracy: Accuracy) -> dict[str, Any]:
    classes = {one.name: one.accuracy for one in accuracy.classes}
    return {"balanced": accuracy.balanced, "head": accuracy.head, "tail": accuracy.tail, "classes": classes}


def _measure(split: Split, predicted: torch.Tensor) -> Accuracy:
    return measure(split.train.names, split.train.sizes, split.test.labels, predicted.numpy())
