"""Which of a camera's shelves a box stands on."""

from collections.abc import Sequence

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import centres
from shelfsight.v1.events_pb2 import Region

OUTSIDE = -1


def regions_of(boxes: Boxes, regions: Sequence[Region]) -> Array:
    """For each box, in view pixels: the first region that holds its centre, or OUTSIDE."""
    found = np.full(len(boxes), OUTSIDE)
    for number, region in reversed(list(enumerate(regions))):
        polygon = np.array(region.polygon, np.float32).reshape(-1, 2)
        inside = [not len(polygon) or cv2.pointPolygonTest(polygon, at, False) >= 0 for at in centres(boxes).tolist()]
        found[np.array(inside, bool)] = number
    return found
