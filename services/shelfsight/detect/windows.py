"""Scans only some places of a photo: a window around each, side by side in one strip."""

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import centres, clipped, ious
from shelfsight.detect.models import CELL_PX, STRIDE_PX, DetectorModel
from shelfsight.detect.photo import Photo
from shelfsight.detect.scan import Scan, scan_at
from shelfsight.detect.suppression import SAME_PRODUCT_IOU

_STRIP_STEP_PX = 128
"""A runtime prepares afresh for each size of picture, so strips come in few."""
_MOST_STRIP_SHARE = 0.7
"""Of the whole picture, which is scanned in place of a longer strip."""


def rescan(model: DetectorModel, photo: Photo, earlier: Scan, places: Boxes, context_px: int) -> Scan:
    """`earlier`, brought up to date within `places`. The model also sees `context_px` around each, at that scale."""
    picture, to_picture = photo.at(earlier.scale), photo.factors(earlier.scale)
    height, width = picture.shape[:2]
    cores = clipped(places * to_picture, width, height)
    windows = _windows_around(cores, context_px, width, height)
    starts = np.append(0, np.cumsum(windows[:, 2] - windows[:, 0]))
    strip_size = windows[0, 3] - windows[0, 1], -(-starts[-1] // _STRIP_STEP_PX) * _STRIP_STEP_PX
    if np.prod(strip_size) > _MOST_STRIP_SHARE * width * height:
        return scan_at(model, photo, earlier.scale)

    strip = np.zeros((*strip_size, 3), np.uint8)
    for start, (left, top, right, bottom) in zip(starts, windows, strict=False):
        part = picture[top:bottom, left:right]
        strip[: part.shape[0], start : start + part.shape[1]] = part
    found = scan_at(model, Photo(strip), 1)
    owners = np.searchsorted(starts, centres(found.boxes)[:, 0], side="right") - 1

    boxes, scores = earlier.boxes * to_picture, earlier.scores
    regions = None if earlier.regions is None else earlier.regions.copy()
    for number, (core, window) in enumerate(zip(cores, windows, strict=True)):
        shift = np.array([window[0] - starts[number], window[1]] * 2)
        fresh = clipped(found.boxes[owners == number] + shift, width, height)
        stale, taken = _exchange(boxes, fresh, core)
        boxes = np.vstack([boxes[~stale], fresh[taken]])
        scores = np.append(scores[~stale], found.scores[owners == number][taken])
        if regions is not None and found.regions is not None:
            cells = np.append(core[:2] // CELL_PX, -(-core[2:] // CELL_PX)).astype(int)
            _cells(regions, cells)[...] = _cells(found.regions, cells - shift // CELL_PX)
    order = np.argsort(-scores, kind="stable")
    return Scan(earlier.scale, boxes[order] / to_picture, scores[order], regions)


def _windows_around(cores: Boxes, context_px: int, width: int, height: int) -> Array:
    """Of one height, and on the network's own grid, so that it sees what it would have in the whole picture."""
    limits = -(-np.array([width, height]) // STRIDE_PX)
    firsts = np.maximum(0, (cores[:, :2] - context_px) // STRIDE_PX)
    lasts = np.minimum(limits, -(-(cores[:, 2:] + context_px) // STRIDE_PX))
    tallest = (lasts - firsts)[:, 1].max()
    firsts[:, 1] = np.clip((firsts[:, 1] + lasts[:, 1] - tallest) // 2, 0, limits[1] - tallest)
    lasts[:, 1] = firsts[:, 1] + tallest
    return np.asarray(np.hstack([firsts, lasts]) * STRIDE_PX, int)


def _exchange(old: Boxes, fresh: Boxes, core: Array) -> tuple[Array, Array]:
    """Which old boxes go and which fresh ones come. A pack on the core's edge is neither lost nor doubled."""
    stale, taken = _centred_in(old, core), _centred_in(fresh, core)
    same = ious(old, fresh) > SAME_PRODUCT_IOU
    taken |= same[stale].any(0)
    return stale | same[:, taken].any(1), taken


def _centred_in(boxes: Boxes, core: Array) -> Array:
    middles = centres(boxes)
    return np.asarray(((core[:2] <= middles) & (middles <= core[2:])).all(1))


def _cells(regions: Array, box: Array) -> Array:
    return regions[:, box[1] : box[3], box[0] : box[2]]
