"""Keeps each camera's last vectors, so that only the facings that have changed are embedded."""

from collections.abc import Callable

import numpy as np

from shelfsight.core.arrays import Array, Boxes, Vectors
from shelfsight.core.geometry import grown, pair_boxes
from shelfsight.core.messages import facing_boxes, to_box_messages, to_boxes, to_matrix, to_rows
from shelfsight.core.pairs import touching
from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_ms
from shelfsight.runtime.cache_entry import CacheEntry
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
        entry = CacheEntry(self._blobs, f"reuse/{event.camera}/vectors", KeptVectors)
        frame, kept = event.frame, entry.value
        boxes, vectors = facing_boxes(frame), np.empty((len(frame.facings), event.bundle.dimensions), np.float32)
        sources = _sources(frame, boxes, kept, event.bundle.embedder)
        if (reused := sources >= 0).any():
            boxes[reused], vectors[reused] = (
                to_boxes(kept.boxes)[sources[reused]],
                to_rows(kept.vectors)[sources[reused]],
            )
        if not reused.all():
            vectors[~reused] = embed(boxes[~reused])
        frame.vectors.CopyFrom(to_matrix(vectors))
        frame.reused_vectors = int(reused.sum())
        is_repeat = (kept.frame_id, kept.embedder) == (frame.id, event.bundle.embedder)
        if to_ms(frame.captured_at) >= kept.captured_ms and not is_repeat:
            kept = KeptVectors(
                frame_id=frame.id,
                captured_ms=to_ms(frame.captured_at),
                embedder=event.bundle.embedder,
                boxes=to_box_messages(boxes),
                vectors=frame.vectors,
            )
            entry.replace(kept)


def _sources(frame: Frame, boxes: Boxes, kept: KeptVectors, embedder: str) -> Array:
    """For each box, the kept vector that still stands for it, or -1."""
    sources = np.full(len(boxes), -1)
    if kept.embedder == embedder and kept.frame_id in (frame.id, frame.follows):
        pairs = pair_boxes(boxes, to_boxes(kept.boxes), _SAME_BOX_IOU)
        sources[list(pairs)] = list(pairs.values())
        if kept.frame_id != frame.id:
            sources[touching(grown(boxes, -_RIM_SHARE), to_boxes(frame.changes))[0]] = -1
    return sources
