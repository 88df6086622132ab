"""Relabelling, after Wang, Yuan, Li, Wan and Liu: large classes are split, to even out the labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.training.long_tail.strategy import Relabelling

ALPHA = 0.9
"""The share of a centre that survives each batch."""


def class_means(features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The labels that occur, and the mean feature of each."""
    present, places = torch.unique(labels, return_inverse=True)
    sums = features.new_zeros(len(present), features.shape[1]).index_add(0, places, features)
    return present, sums / places.bincount()[:, None]


def intervals(distances: Tensor, labels: Tensor, counts: Tensor) -> Tensor:
    """Each class's largest distance is cut into `counts[class]` equal intervals. Gives each sample's, from 0."""
    largest = distances.new_zeros(len(counts)).scatter_reduce(0, labels, distances, "amax")
    reach = distances / largest[labels].clamp(min=1e-4)
    return torch.minimum((reach * counts[labels]).long(), counts[labels] - 1)


class Centres(nn.Module):
    """A moving average of each class's mean feature. It starts at the first batch that holds the class."""

    points: Tensor
    started: Tensor

    def __init__(self, classes: int, size: int) -> None:
        super().__init__()
        self.register_buffer("points", torch.zeros(classes, size))
        self.register_buffer("started", torch.zeros(classes, dtype=torch.bool))

    def update(self, features: Tensor, labels: Tensor) -> None:
        present, means = class_means(features, labels)
        self.points[present] = means.lerp(self.points[present], ALPHA * self.started[present, None].float())
        self.started[present] = True


class SubClasses(nn.Module):
    """Gives pseudo-labels. They are numbered class by class: with counts of 3 and 2, class 1 owns 3 and 4."""

    counts: Tensor
    owners: Tensor
    photo_labels: Tensor
    last_offsets: Tensor
    fixed_labels: Tensor
    photos_seen: Tensor

    def __init__(self, counts: Tensor, size: int, photo_labels: Tensor, form: Relabelling) -> None:
        super().__init__()
        self._form = form
        self.register_buffer("counts", counts)
        self.register_buffer("owners", torch.repeat_interleave(counts))
        self.centres = Centres(len(counts), size)
        if form.clusters:
            self.directions = Centres(len(self.owners), size)
            self.directions.points.normal_()
        if form.fixed:
            self.register_buffer("photo_labels", photo_labels)
            self.register_buffer("last_offsets", torch.zeros(len(photo_labels), size))
            self.register_buffer("fixed_labels", self._first(photo_labels))
            self.register_buffer("photos_seen", torch.tensor(0))

    @torch.no_grad()
    def forward(self, features: Tensor, labels: Tensor, positions: Tensor) -> Tensor:
        """`positions` says which of the training photos these are."""
        if self._form.normalised:
            features = functional.normalize(features)
        self.centres.update(features, labels)
        offsets = features - self.centres.points[labels]
        pseudo_labels = self._fixed(offsets, positions) if self._form.fixed else self._split(offsets, labels)
        if self._form.clusters:
            self.directions.update(offsets, pseudo_labels)
        return pseudo_labels

    def _split(self, offsets: Tensor, labels: Tensor) -> Tensor:
        if not self._form.clusters:
            return self._first(labels) + intervals(offsets.norm(dim=1), labels, self.counts)
        # Clustering directions from the centre, not points, leaves no cluster behind as the features drift.
        nearness = offsets @ functional.normalize(self.directions.points).T
        return nearness.masked_fill(self.owners != labels[:, None], -torch.inf).argmax(1)

    def _fixed(self, offsets: Tensor, positions: Tensor) -> Tensor:
        """All photos are split together once an epoch, from where each was last seen."""
        pseudo_labels = self.fixed_labels[positions]
        self.last_offsets[positions] = offsets
        self.photos_seen += len(positions)
        if self.photos_seen >= len(self.photo_labels):
            self.photos_seen -= len(self.photo_labels)
            self.fixed_labels = self._split(self.last_offsets, self.photo_labels)
        return pseudo_labels

    def _first(self, labels: Tensor) -> Tensor:
        return (self.counts.cumsum(0) - self.counts)[labels]
