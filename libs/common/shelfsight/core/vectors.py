"""Arithmetic on embeddings."""

import numpy as np

from shelfsight.core.arrays import Array, Vectors


def unit(rows: Array) -> Vectors:
    """Each row at length 1. A row of zeros stays so."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
