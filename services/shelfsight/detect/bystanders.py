"""The packs in a labelled photo that have no label. Search learns from them what is not in the catalogue."""

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.geometry import covered_shares
from shelfsight.detect.detector import Detector

_LEAST_SCORE = 0.5
_MOST_UNDER_LABELS = 0.3
_MOST_IN_A_PHOTO = 64


def find_bystanders(detector: Detector, pixels: Pixels, labelled: Boxes) -> Boxes:
    boxes = detector.detect(pixels, _LEAST_SCORE).boxes
    return boxes[covered_shares(boxes, labelled) < _MOST_UNDER_LABELS][:_MOST_IN_A_PHOTO]
