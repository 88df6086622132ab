"""Whether answers given with a confidence of 0.8 are right eight times in ten."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_BANDS = 10


@dataclass(frozen=True)
class Band:
    facings: int
    confidence: float
    accuracy: float


def bands_of(beliefs: Sequence[tuple[float, bool]]) -> list[Band]:
    """Of equal width. Empty ones are left out."""
    rows = np.array(beliefs, float).reshape(-1, 2)
    numbers = np.minimum(rows[:, 0] * _BANDS, _BANDS - 1).astype(int)
    return [Band(int((numbers == one).sum()), *rows[numbers == one].mean(0).tolist()) for one in np.unique(numbers)]


def calibration_error(beliefs: Sequence[tuple[float, bool]]) -> float:
    """The gap between confidence and accuracy in each band, weighted by its facings.

    >>> calibration_error([(0.75, True), (0.75, False), (1.0, True), (1.0, True)])
    0.125
    """
    return sum(band.facings * abs(band.confidence - band.accuracy) for band in bands_of(beliefs)) / max(1, len(beliefs))
