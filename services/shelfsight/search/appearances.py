"""How each product looks, in a few means of its examples."""

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.vectors import unit

MOST_APPEARANCES = 8
_SAME_APPEARANCE = 0.55
"""Raising it keeps a redesign or a side view apart from the front, and averages less noise away."""


def appearance_means(crops: Vectors) -> Array:
    """One mean for each distinct look of a product. The crop that fits worst starts a new one."""
    if len(crops) <= 1:
        return crops
    means = crops.mean(0, keepdims=True)
    for _ in range(MOST_APPEARANCES - 1):
        fit = (crops @ means.T).max(1)
        if fit.min() >= _SAME_APPEARANCE:
            break
        means = np.vstack([means, crops[fit.argmin()]])
        for _ in range(3):
            nearest = (crops @ unit(means).T).argmax(1)
            members = (np.unique(nearest)[:, None] == nearest).astype(crops.dtype)
            means = members @ crops / members.sum(1, keepdims=True)
    return np.asarray(means)


def is_lone(means: Array) -> bool:
    """Whether a product is known from one picture. A mean of different unit vectors is shorter than they are."""
    return len(means) == 1 and bool(np.linalg.norm(means) > 0.998)
