"""`make bench-blur`: how much of each person the page blurs, going by a stock person detector."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.arrays import Array, Pixels
from shelfsight.core.models import SHIPPED_DETECTOR
from shelfsight.detect.detector import Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.vision.blur import blurred_areas
from shelfsight.vision.crops import cut
from shelfsight.vision.photos import find_photos, read_photo

_REFERENCE = "facebook/detr-resnet-50"
_REFERENCE_SCORE = 0.9
_REFERENCE_SIZE = {"shortest_edge": 480, "longest_edge": 960}
_HEAD_SHARE = 0.2
_HIDDEN_SHARE = 0.9
_KEPT = Path(__file__).parents[1] / ".tools/aisle-people.json"


def reference_people(frames: Sequence[Pixels]) -> list[list[list[float]]]:
    """Each frame's boxes. They take minutes to find, so they are kept."""
    if not _KEPT.exists():
        from transformers import pipeline

        detect = pipeline("object-detection", _REFERENCE)
        detect.image_processor.size = type(detect.image_processor.size)(**_REFERENCE_SIZE)
        found = (detect(Image.fromarray(frame), threshold=_REFERENCE_SCORE) for frame in frames)
        people = [[list(one["box"].values()) for one in own if one["label"] == "person"] for own in found]
        _KEPT.write_text(json.dumps(people))
    return list(json.loads(_KEPT.read_text()))


def blurred_mask(detector: Detector, pixels: Pixels) -> Array:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for box in blurred_areas(detector.detect(pixels).obstructions, pixels.shape[1], pixels.shape[0]):
        cut(mask, box)[...] = 1
    return mask


def main() -> None:
    if "SHELFSIGHT_DATA" not in os.environ:
        sys.exit("Set SHELFSIGHT_DATA to the folder of the public photo sets.")
    data, model = Path(os.environ["SHELFSIGHT_DATA"]), DetectorModel(OnnxInference(SHIPPED_DETECTOR))
    detector = Detector(model, model)
    frames = [np.asarray(one.convert("RGB")) for one in ImageSequence.Iterator(Image.open(data / "aisle/aisle.gif"))]
    masks = [blurred_mask(detector, frame) for frame in frames]
    bodies, heads = [], []
    for mask, people in zip(masks, reference_people(frames), strict=True):
        for area in (cut(mask, np.array(box)) for box in people):
            bodies.append(area.mean())
            heads.append(area[: max(1, round(len(area) * _HEAD_SHARE))].mean())
    shelves = [blurred_mask(detector, read_photo(path)).mean() for path in find_photos(data / "webmarket/images")]

    print(f"{len(bodies)} people in {len(frames)} frames of the aisle, by {_REFERENCE}")
    print(f"People at least {_HIDDEN_SHARE:.0%} blurred: {np.mean(np.array(bodies) >= _HIDDEN_SHARE):.1%}")
    print(f"Heads at least {_HIDDEN_SHARE:.0%} blurred: {np.mean(np.array(heads) >= _HIDDEN_SHARE):.1%}")
    print(f"People less than half blurred: {np.mean(np.array(bodies) < 0.5):.1%}")
    print(f"Area blurred in the aisle: {np.mean(masks):.1%}")
    print(f"Area blurred in {len(shelves)} WebMarket shelf photos: {np.mean(shelves):.1%}")
    print(f"WebMarket photos with any blur: {np.count_nonzero(shelves)}")


if __name__ == "__main__":
    main()
