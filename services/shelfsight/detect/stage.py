"""The detect stage."""

from collections.abc import Callable

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import best_ious, reading_order, warped
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.detect.bystanders import find_bystanders
from shelfsight.detect.detector import DEFAULT_MIN_SCORE, Detections, Detector
from shelfsight.detect.photo import Photo
from shelfsight.detect.reuse import ScanCache
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.records_pb2 import Bundle
from shelfsight.vision.regions import OUTSIDE, regions_of
from shelfsight.vision.stored_photos import StoredPhotos

_FAINT_SCORE = 0.15
"""Raising it embeds fewer doubtful boxes, and hides more dim packs that a track would have vouched for."""
_FREE_IOU = 0.3
_SAME_BOX_IOU = 0.6
_READABLE = (shelf_pb2.QUALITY_OK, shelf_pb2.QUALITY_FROZEN, shelf_pb2.QUALITY_MOVED)


class DetectStage:
    def __init__(
        self, detector_of: Callable[[Bundle], Detector], photos: StoredPhotos, cache: ScanCache | None = None
    ) -> None:
        self._detector_of = detector_of
        self._photos = photos
        self._cache = cache

    def handle(self, event: Event) -> list[Event]:
        frame = event.frame
        if frame.quality in _READABLE and frame.regions:
            photo, detector = Photo(self._photos.pixels(frame.photo_key, frame.source)), self._detector_of(event.bundle)
            scans = self._cache.scans(detector, event, photo) if self._cache else detector.scan(photo)
            add_detections(frame, detector.read(photo, scans, _FAINT_SCORE))
        elif (labelling := event.labelling.labelling).labels and not labelling.fully_labelled:
            pixels = self._photos.pixels(labelling.photo_key, labelling.file_name)
            labelled = to_boxes(label.box for label in labelling.labels)
            event.labelling.bystanders.extend(
                to_box_messages(find_bystanders(self._detector_of(event.bundle), pixels, labelled))
            )
        return [event]


def add_detections(frame: Frame, found: Detections) -> None:
    """Faint boxes are kept only where no sure one is, and labelled places only where the detector drew otherwise."""
    sure = found.scores >= DEFAULT_MIN_SCORE
    places = to_boxes(frame.labelled_places)
    places = places[best_ious(places, found.boxes[sure]) < _SAME_BOX_IOU]
    kept = sure | (best_ious(found.boxes, np.vstack([found.boxes[sure], places])) < _FREE_IOU)
    boxes, scores = np.vstack([found.boxes[kept], places]), np.append(found.scores[kept], np.zeros(len(places)))
    regions, messages = _regions(frame, boxes), to_box_messages(boxes)
    for position in reading_order(boxes):
        if regions[position] != OUTSIDE:
            product = {"box": messages[position], "score": round(float(scores[position]), 4)}
            frame.facings.add(
                product=product, faint=bool(scores[position] < DEFAULT_MIN_SCORE), region=regions[position]
            )
    frame.gaps.extend(to_box_messages(found.gaps[_regions(frame, found.gaps) != OUTSIDE]))
    frame.obstructions.extend(to_box_messages(found.obstructions))


def _regions(frame: Frame, boxes: Boxes) -> Array:
    return regions_of(warped(boxes, frame.placement.to_view or np.eye(3)), frame.regions)
