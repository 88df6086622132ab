"""The two ways to choose how many sub-classes each class is split into."""

import cv2
import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.vectors import unit

MOST_SUB_CLASSES = 10
_CLUSTER_PRICE = 0.1
"""What one more cluster must save, as a share of an average class's scatter. Raising it gives fewer."""
_KMEANS_STOP = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0.0)


def counts_by_size(sizes: Array) -> Array:
    """In proportion to size: one for the smallest class, unless the largest would then have more than ten.

    >>> counts_by_size(np.array([5000, 2997, 1796, 1077, 645, 50])).tolist()
    [10, 6, 4, 2, 1, 1]
    >>> counts_by_size(np.array([300, 110, 100])).tolist()
    [3, 1, 1]
    """
    photos_each = max(sizes.min(), sizes.max() / MOST_SUB_CLASSES)
    return np.asarray(np.maximum(1, np.rint(sizes / photos_each)), np.int64)


def counts_by_clustering(features: Array, labels: Array) -> Array:
    """The number of k-means clusters in each class, when every cluster has the same price.

    A class gets more for being varied, and for being large.
    """
    points = unit(features.astype(np.float32))
    classes = [points[labels == label] for label in range(labels.max() + 1)]
    scatters = [np.array([_scatter(own, k + 1) for k in range(min(len(own), MOST_SUB_CLASSES))]) for own in classes]
    # The floor keeps rounding from splitting identical features.
    price = max(1e-3, _CLUSTER_PRICE * float(np.mean([scatter[0] for scatter in scatters])))
    return np.array([1 + (scatter + price * np.arange(len(scatter))).argmin() for scatter in scatters])


def _scatter(points: Array, clusters: int) -> float:
    # OpenCV would read a lone row as that many one-dimensional points.
    if len(points) == clusters:
        return 0
    cv2.setRNGSeed(0)
    labels = np.zeros((len(points), 1), np.int32)
    return cv2.kmeans(points, clusters, labels, _KMEANS_STOP, 1, cv2.KMEANS_PP_CENTERS)[0]
