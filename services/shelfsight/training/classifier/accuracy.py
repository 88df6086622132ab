"""Accuracy for each class, and for the head and the tail. Free of torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from shelfsight.core.arrays import Array


@dataclass(frozen=True)
class ClassAccuracy:
    """`accuracy` is None for a class with no test photo."""

    name: str
    in_head: bool
    trained_on: int
    tested_on: int
    accuracy: float | None


@dataclass(frozen=True)
class Accuracy:
    """Each figure is a mean over the tested classes, or None if there are none. `classes` is largest first."""

    balanced: float | None
    head: float | None
    tail: float | None
    classes: list[ClassAccuracy]


def measure(names: Sequence[str], trained_on: Array, truth: Array, predicted: Array) -> Accuracy:
    """The head is the classes that were trained on more photos than the median class, and the tail is the rest."""
    tested_on = np.bincount(truth, minlength=len(names)).tolist()
    right = np.bincount(truth[truth == predicted], minlength=len(names)).tolist()
    median = float(np.median(trained_on))
    classes = [
        ClassAccuracy(name, size > median, size, tested, hits / tested if tested else None)
        for name, size, tested, hits in zip(names, trained_on.tolist(), tested_on, right, strict=True)
    ]
    classes.sort(key=lambda one: -one.trained_on)
    head, tail = [one for one in classes if one.in_head], [one for one in classes if not one.in_head]
    return Accuracy(_mean(classes), _mean(head), _mean(tail), classes)


def percent(share: float | None) -> str:
    return "untested" if share is None else f"{share:.1%}"


def _mean(classes: Sequence[ClassAccuracy]) -> float | None:
    tested = [one.accuracy for one in classes if one.accuracy is not None]
    return fmean(tested) if tested else None
