"""Boxes around visible empty shelf and obstructions, from the detector's map of them."""

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import areas, as_boxes, grown, intersections, sizes
from shelfsight.detect.models import CELL_PX
from shelfsight.detect.photo import Photo
from shelfsight.detect.scan import Scan
from shelfsight.vision.crops import cut, cut_crops

_EDGE_PROBABILITY = 0.5
_GAP_PROBABILITY = 0.7
_OBSTRUCTION_PROBABILITY = 0.75
_SUSPECT_PROBABILITY = 0.2
_LEAST_GAP_SHARE = 0.55
_LEAST_OBSTRUCTION_SHARE = 0.01
_MOST_COVERED_SHARE = 0.4
_LEAST_CONTRAST = 30


def find_gaps(scan: Scan, photo: Photo) -> Boxes:
    """Stretches of bare shelf with room for a product."""
    assert scan.regions is not None
    gap, obstruction = scan.regions
    boxes = _blobs(gap * (obstruction < _EDGE_PROBABILITY), _GAP_PROBABILITY) * (CELL_PX / scan.scale)
    products = scan.sure_boxes
    room = np.median(sizes(products), axis=0) * _LEAST_GAP_SHARE if len(products) else 3 * CELL_PX / scan.scale
    covered = intersections(boxes, products).sum(1) / areas(boxes)
    roomy = boxes[(sizes(boxes) >= room).all(1) & (covered < _MOST_COVERED_SHARE)]
    return _with_edges(roomy, photo, scan.scale)


def find_obstructions(scan: Scan, photo: Photo) -> Boxes:
    assert scan.regions is not None
    obstruction = scan.regions[1]
    boxes = _blobs(obstruction, _OBSTRUCTION_PROBABILITY)
    large = boxes[areas(boxes) >= _LEAST_OBSTRUCTION_SHARE * obstruction.size]
    return _with_edges(large * (CELL_PX / scan.scale), photo, scan.scale)


def may_be_obstructed(scan: Scan, places: Boxes) -> bool:
    if scan.regions is None:
        return False
    return any(cut(scan.regions[1], box).max() > _SUSPECT_PROBABILITY for box in places * (scan.scale / CELL_PX))


def _with_edges(boxes: Boxes, photo: Photo, scale: float) -> Boxes:
    """A dark or blown-out photo is featureless, like a gap. A real gap has a shelf's edge or a pack beside it."""
    if not len(boxes):
        return boxes
    surroundings = cut_crops(photo.at(scale), grown(boxes * photo.factors(scale), 0.3), 32, 32)
    dim, bright = np.percentile(surroundings @ np.full(3, 1 / 3, np.float32), (3, 97), axis=(1, 2))
    return as_boxes(boxes[bright - dim >= _LEAST_CONTRAST])


def _blobs(probability: Array, least_mean: float) -> Boxes:
    """In cells. Thin bridges are cut first, or gaps on two rows would join across the rail."""
    mask: Array = (probability > _EDGE_PROBABILITY).astype(np.uint8)
    square = np.ones((2, 2), np.uint8)
    mask = cv2.dilate(cv2.erode(mask, square, anchor=(0, 0)), square, anchor=(1, 1))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    means = np.bincount(labels.ravel(), probability.ravel(), len(stats))[1:] / stats[1:, cv2.CC_STAT_AREA]
    found = stats[1:][means >= least_mean]
    return as_boxes(np.hstack([found[:, :2], found[:, :2] + found[:, 2:4]]))
