"""Reading and writing the parts of a track."""

from collections.abc import Iterable, Sequence

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import areas, as_boxes, clipped, shared_areas, warped
from shelfsight.core.messages import to_matrix, to_rows
from shelfsight.core.pairs import touching
from shelfsight.v1.events_pb2 import Frame, Matrix
from shelfsight.v1.state_pb2 import Track, Tracks

_SAME_PLACE_SHARE = 0.55


def held_for(track: Track) -> str:
    """The product that its label or its crops make it, by which it is followed. Empty when it is unknown."""
    return track.anchors[-1].product_id if track.anchors else track.guess


def name_of(track: Track) -> str:
    """What users are told. Empty when it is unknown."""
    if track.HasField("verdict"):
        return track.verdict.product_id if track.verdict.named else ""
    return held_for(track)


def confidence_of(track: Track) -> float:
    if track.HasField("verdict"):
        return round(track.verdict.confidence, 4)
    return 1 if track.anchors else round(track.confidence, 4)


def label_of(track: Track) -> str:
    """The id of the label that names it, if one does."""
    return track.anchors[-1].label_id if track.anchors and name_of(track) == held_for(track) else ""


def boxes_of(tracks: Iterable[Track]) -> Boxes:
    return as_boxes([track.box[:] for track in tracks])


def in_photo(boxes: Boxes, frame: Frame) -> Boxes:
    """From view pixels to the frame's own."""
    from_view = np.linalg.inv(np.reshape(frame.placement.to_view, (3, 3)))
    return clipped(warped(boxes, from_view), frame.width, frame.height)


def vectors_of(tracks: Sequence[Track], dimensions: int) -> Array:
    return to_rows(Matrix(columns=dimensions, values=b"".join(track.vector for track in tracks)))


def set_vectors(tracks: Iterable[Track], vectors: Array) -> None:
    values, size = to_matrix(vectors).values, 2 * vectors.shape[1]
    for position, track in enumerate(tracks):
        track.vector = values[position * size : (position + 1) * size]


def keep_only(memory: Tracks, kept: Sequence[bool]) -> None:
    """`kept` has a verdict for each track."""
    for position in reversed(range(len(kept))):
        if not kept[position]:
            del memory.tracks[position]


def in_same_place(first: Boxes, second: Boxes) -> tuple[Array, Array]:
    """The pairs in which most of the smaller lies in the other."""
    rows, columns = touching(first, second)
    smaller = np.minimum(areas(first)[rows], areas(second)[columns])
    same = shared_areas(first[rows], second[columns]) > _SAME_PLACE_SHARE * smaller
    return rows[same], columns[same]
