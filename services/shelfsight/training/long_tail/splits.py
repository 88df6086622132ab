"""Which photos train and which test. Labels are class numbers; results are positions among them."""

import numpy as np

from shelfsight.core.arrays import Array


def shuffled_classes(labels: Array, seed: int) -> list[Array]:
    """The positions of each class's photos, in random order."""
    order = np.random.default_rng(seed).permutation(len(labels))
    return np.split(order[np.argsort(labels[order], kind="stable")], np.cumsum(np.bincount(labels))[:-1])


def hold_out(labels: Array, share: float, most: int, seed: int) -> tuple[Array, Array]:
    """The positions kept, and those held out: `share` of each class, rounded down, and at most `most`.

    >>> labels = np.repeat([0, 1, 2], [100, 10, 1])
    >>> [np.bincount(labels[part], minlength=3).tolist() for part in hold_out(labels, 0.2, 5, seed=0)]
    [[95, 8, 1], [5, 2, 0]]
    """
    held = np.concatenate([own[: min(most, int(share * len(own)))] for own in shuffled_classes(labels, seed)])
    return np.setdiff1d(np.arange(len(labels)), held), np.sort(held)


def cut_to_imbalance(labels: Array, imbalance: float, seed: int) -> Array:
    """Sizes fall geometrically from the largest class to the smallest, which keeps one photo at least.

    If a class is too small for its place on that curve, the whole curve is lowered.

    >>> labels = np.repeat([0, 1, 2], [90, 100, 80])
    >>> np.bincount(labels[cut_to_imbalance(labels, 25, seed=0)]).tolist()
    [20, 100, 4]
    """
    classes = sorted(shuffled_classes(labels, seed), key=len, reverse=True)
    curve = imbalance ** -np.linspace(0, 1, len(classes))
    head = min(len(own) / share for own, share in zip(classes, curve, strict=True))
    kept = [own[: max(1, round(head * share))] for own, share in zip(classes, curve, strict=True)]
    return np.sort(np.concatenate(kept))
