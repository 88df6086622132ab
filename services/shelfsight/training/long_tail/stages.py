"""A strategy's losses. With relabelling there are two stages, which alternate on every batch."""

import zlib
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.core.arrays import Array
from shelfsight.training.long_tail.counts import counts_by_clustering, counts_by_size
from shelfsight.training.long_tail.head import Head
from shelfsight.training.long_tail.losses import ClassLoss
from shelfsight.training.long_tail.strategy import Strategy
from shelfsight.training.long_tail.sub_classes import SubClasses
from shelfsight.training.loop import Batch

_WARM_UP_SHARE = 0.3


def sub_class_counts(strategy: Strategy, labels: Array, describe: Callable[[], Tensor]) -> list[int]:
    """`describe` gives every photo's features before training, and is called only to cluster them."""
    sizes = np.bincount(labels)
    if not strategy.relabelling:
        return [1] * len(sizes)
    if strategy.relabelling.counts_by_clustering:
        return list(map(int, counts_by_clustering(describe().numpy(), labels)))
    return list(map(int, counts_by_size(sizes)))


class Stages(nn.Module):
    """Trains `head` on photos whose classes are `labels`, in batches from `Draws`."""

    steps_taken: Tensor

    def __init__(self, head: Head, strategy: Strategy, labels: Array, steps: int) -> None:
        super().__init__()
        self.head = head
        self.data_id = f"{zlib.crc32(labels.tobytes())}{head.counts}"
        form, counts, photo_labels = strategy.relabelling, torch.tensor(head.counts), torch.from_numpy(labels)
        self.sub_classes = SubClasses(counts, head.scores.in_features, photo_labels, form) if form else None
        self._warm_up_steps = _WARM_UP_SHARE * steps if form and form.warm_up else 0
        self.register_buffer("steps_taken", torch.tensor(0))

        sizes = photo_labels.bincount().float()
        draws = sizes**strategy.sampling_power
        kind = {"focal": strategy.loss == "focal", "reweight": strategy.reweight}
        adjusted = strategy.loss == "logit-adjusted"
        sub_sizes, sub_draws = ((whole / counts).repeat_interleave(counts) for whole in (sizes, draws))
        self.first_loss = ClassLoss(sub_sizes, sub_draws, adjusted=adjusted, **kind)
        self.second_loss = ClassLoss(sizes, draws, adjusted=adjusted or bool(form and form.balanced_mapper), **kind)

    def backbone_loss(self, features: Tensor, batch: Batch) -> Tensor:
        """The first stage: on pseudo-labels if there is relabelling, and on true labels if not."""
        targets = self._targets(features, batch)
        return torch.as_tensor(self.first_loss(self.head.training_scores(features, targets), targets))

    def mapper_loss(self, features: Tensor, batch: Batch) -> Tensor:
        """The second stage: on true labels, and it reaches the mapping network alone."""
        with torch.no_grad():
            scores = self.head.scores(features)
        return torch.as_tensor(self.second_loss(self.head.mapper(scores), self._true_targets(batch)))

    def _targets(self, features: Tensor, batch: Batch) -> Tensor:
        if self.sub_classes is None:
            return self._true_targets(batch)
        pseudo_labels = self.sub_classes(features, batch["labels"], batch["positions"])
        self.steps_taken += 1
        if self.steps_taken <= self._warm_up_steps:
            return functional.normalize((self.sub_classes.owners == batch["labels"][:, None]).float(), p=1)
        return functional.one_hot(pseudo_labels, len(self.sub_classes.owners)).float()

    def _true_targets(self, batch: Batch) -> Tensor:
        own = functional.one_hot(batch["labels"], len(self.head.counts)).float()
        return own.roll(1, 0).lerp(own, batch["own_share"])
