"""Keeps each camera's last vectors, so that only the facings that have changed are embedded."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from google.protobuf.message import DecodeError

from shelfsight.core.arrays import Array, Boxes, Vectors
from shelfsight.core.geometry import grown, intersections, ious
from shelfsight.core.messages import facing_boxes, to_box_messages, to_boxes, to_matrix, to_rows
from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_ms
from shelfsight.core.updates import read
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.reuse_pb2 import KeptVectors

_SAME_BOX_IOU = 0.9
_RIM_SHARE = 0.06
"""A change that reaches only this far into a box is its neighbour's."""


class VectorCache:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def add_vectors(self, event: Event, embed: Callable[[Boxes], Vectors]) -> None:
        """`embed` is given the boxes that need it, if there are any. A repeat gets the same answer."""
        frame, key, kept = event.frame, f"reuse/{event.camera}/vectors", KeptVectors()
        with suppress(DecodeError):
            kept = read(self._blobs, key, KeptVectors)
        boxes, vectors = facing_boxes(frame), np.empty((len(frame.facings), event.bundle.dimensions), np.float32)
        sources = _sources(frame, boxes, kept) if kept.embedder == event.bundle.embedder else np.full(len(boxes), -1)
        if (reused := sources >= 0).any():
            boxes[reused], vectors[reused] = (
                to_boxes(kept.boxes)[sources[reused]],
                to_rows(kept.vectors)[sources[reused]],
            )
        if not reused.all():
            vectors[~reused] = embed(boxes[~reused])
        frame.vectors.CopyFrom(to_matrix(vectors))
        frame.reused_vectors = int(reused.sum())
        if to_ms(frame.captured_at) >= kept.captured_ms:
            kept = KeptVectors(
                frame_id=frame.id,
                captured_ms=to_ms(frame.captured_at),
                embedder=event.bundle.embedder,
                boxes=to_box_messages(boxes),
                vectors=frame.vectors,
            )
            self._blobs.put(key, kept.SerializeToString())


def _sources(frame: Frame, boxes: Boxes, kept: KeptVectors) -> Array:
    """For each box, the kept vector that still stands for it, or -1."""
    if not kept.boxes or kept.frame_id not in (frame.id, frame.follows):
        return np.full(len(boxes), -1)
    overlaps = ious(boxes, to_boxes(kept.boxes))
    is_same = overlaps.max(1) >= _SAME_BOX_IOU
    if kept.frame_id != frame.id:
        is_same &= ~intersections(grown(boxes, -_RIM_SHARE), to_boxes(frame.changes)).any(1)
    return np.where(is_same, overlaps.argmax(1), -1)
