"""Where two pictures from a fixed camera differ by more than light, noise and a tremor can explain."""

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import areas, as_boxes, grown, intersections
from shelfsight.vision.crops import resized

_NOISE_LEVELS = 4
"""Raising it suits a noisier sensor, and overlooks fainter print."""
_BRIGHTNESS_SHARE = 0.03
_EDGE_SHARE = 0.2
"""Of the contrast around a pixel. It allows a shift of 0.4 pixels; raising it overlooks one word put for another."""
_LIGHT_CELL_PX = 32
_MOST_GAIN = 1.4
_GAIN_UNIT = 128
_JOINING_PX = 12
_RIM_SHARE = 0.1


def find_changes(before: Pixels, now: Pixels) -> Boxes:
    """The pictures are of one size."""
    expected, seen = (cv2.GaussianBlur(picture, (3, 3), 0) for picture in (_relit(before, now), now))
    contrast = cv2.morphologyEx(seen, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    allowed = cv2.addWeighted(contrast, _EDGE_SHARE, seen, _BRIGHTNESS_SHARE, _NOISE_LEVELS)
    excess = cv2.subtract(cv2.absdiff(expected, seen), allowed)
    changed = cv2.bitwise_not(cv2.inRange(excess, (0, 0, 0), (0, 0, 0)))
    joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((_JOINING_PX + 1,) * 2, np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    found = as_boxes([cv2.boundingRect(outline) for outline in outlines])
    found = found[found[:, 2:].prod(1) > 2]
    return as_boxes(np.hstack([found[:, :2], found[:, :2] + found[:, 2:]]))


def with_packs_touched(changes: Boxes, packs: Boxes) -> Boxes:
    """Each change takes in the whole of the packs that it reaches into. Those that then mostly coincide become one."""
    places = as_boxes([])
    for change, touched in zip(changes, intersections(changes, grown(packs, -_RIM_SHARE)) > 0, strict=True):
        place = _hull(np.vstack([change, packs[touched]]))
        hulls = np.hstack([np.minimum(places[:, :2], place[:2]), np.maximum(places[:, 2:], place[2:])])
        joined = areas(hulls) <= areas(places) + areas(place)
        places = np.vstack([places[~joined], _hull(np.vstack([place, places[joined]]))])
    return places


def _hull(boxes: Boxes) -> Array:
    return np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))


def _relit(before: Pixels, now: Pixels) -> Pixels:
    """The light's colour is one for the whole picture, and its strength varies only over several packs.

    So a pack in another colour is never explained as a change of light.
    """
    height, width = now.shape[:2]
    size = -(-width // _LIGHT_CELL_PX), -(-height // _LIGHT_CELL_PX)
    earlier, later = (np.log(resized(picture, *size) + np.float32(4)) for picture in (before, now))
    colour = np.median(later - earlier, axis=(0, 1))
    strength = cv2.medianBlur((later - earlier - colour).mean(2), 5)
    gains = np.clip(np.exp(colour + strength[..., None]), 1 / _MOST_GAIN, _MOST_GAIN)
    spread = cv2.resize((gains * _GAIN_UNIT).round().astype(np.uint8), (width, height))
    return cv2.multiply(before, spread, scale=1 / _GAIN_UNIT)
