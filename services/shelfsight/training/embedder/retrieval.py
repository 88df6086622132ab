"""Keeps some products and cameras out of training, and measures how well a model finds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.training.embedder.real_crops import Crop, RealCrops

_LEAST_TO_TRAIN_ON = 2
_QUERIES_AT_ONCE = 1024

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Retrieval:
    """The share of `queries` whose nearest crop in another photo shows the same product."""

    title: str
    queries: int
    old: float
    new: float


@dataclass(frozen=True)
class HeldOut:
    """`labelled` is every named crop, and the masks are over it."""

    training: RealCrops
    labelled: list[Crop]
    of_unseen_product: Array
    of_unseen_camera: Array

    def retrievals(self, old: Vectors, new: Vectors) -> list[Retrieval]:
        """From each model's vectors for `labelled`. A test with nothing to ask is left out."""
        companies, products, photos, cameras = (
            _numbered([key(crop) for crop in self.labelled])
            for key in (_company, _identity, lambda crop: crop.photo, lambda crop: crop.camera)
        )
        results = []
        for title, asked, sources in (
            ("products that it did not train on", self.of_unseen_product, photos),
            ("cameras that it did not train on", self.of_unseen_camera, cameras),
        ):
            hits = []
            for queries in np.array_split(np.flatnonzero(asked), 1 + asked.sum() // _QUERIES_AT_ONCE):
                allowed = (sources[queries, None] != sources) & (companies[queries, None] == companies)
                answerable = (allowed & (products[queries, None] == products)).any(1)
                nearest = [np.where(allowed, one[queries] @ one.T, -np.inf).argmax(1) for one in (old, new)]
                hits.append((products[nearest] == products[queries])[:, answerable])
            if (found := np.hstack(hits)).size:
                results.append(Retrieval(title, found.shape[1], *found.mean(1).tolist()))
        return results


def hold_out(real: RealCrops, share: float) -> HeldOut:
    """The same for every seed, so that runs can be compared."""
    labelled = [crop for crop in real.crops if crop.identity]
    # A product seen in one photo alone could never be asked about.
    repeated = [one for one, own in real.products.items() if len({real.crops[at].photo for at in own}) > 1]
    products = _some(repeated, share)
    cameras = _some(sorted({crop.camera for crop in labelled if crop.camera}), share)
    return HeldOut(
        RealCrops([crop for crop in real.crops if crop.identity not in products and crop.camera not in cameras]),
        labelled,
        np.array([crop.identity in products for crop in labelled], bool),
        np.array([crop.camera in cameras for crop in labelled], bool),
    )


def _some(items: Sequence[_Item], share: float) -> set[_Item]:
    return set(Random(0).sample(items, max(0, min(round(share * len(items)), len(items) - _LEAST_TO_TRAIN_ON))))


def _numbered(values: Sequence[object]) -> Array:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def _identity(crop: Crop) -> object:
    return crop.identity


def _company(crop: Crop) -> object:
    return crop.identity and crop.identity.company
