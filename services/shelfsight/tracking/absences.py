"""What becomes of a track that a frame does not show. Not to be seen is not to be gone."""

from collections.abc import Container, Sequence

import numpy as np

from shelfsight.core.geometry import covered_shares, paired_ious
from shelfsight.core.pairs import marked
from shelfsight.tracking.sightings import Sightings, are_blocked
from shelfsight.tracking.tracks import boxes_of, in_same_place
from shelfsight.v1.state_pb2 import Track

_GAP_SHARE = 0.5
_LINGERING_FRAMES = 3
_LOST_AFTER_FRAMES = 48
_SAME_BOX_IOU = 0.4


def count_absences(
    missing: Sequence[Track], showing: Sequence[Track], established: Container[str], seen: Sightings
) -> list[str]:
    """A pack is gone when another has taken its place, or the shelf there is bare twice. Returns the lost tracks.

    `established` holds the tracks that were confirmed before this frame. One of those that overlaps a missing track
    is its neighbour, unless they are so nearly one box that the missing one was a duplicate.
    """
    boxes, others = boxes_of(missing), [track for track in showing if track.confirmed]
    other_boxes, is_new = boxes_of(others), np.array([track.id not in established for track in others], bool)
    rows, columns = in_same_place(boxes, other_boxes)
    unlabelled = np.array([not track.anchors for track in missing], bool)
    duplicate = unlabelled[rows] & (paired_ious(boxes[rows], other_boxes[columns]) > _SAME_BOX_IOU)
    displaced = marked(rows[is_new[columns] | duplicate], len(missing))
    bare = covered_shares(boxes, seen.gaps) > _GAP_SHARE
    lost = []
    for track, is_blocked, is_displaced, is_bare in zip(
        missing, are_blocked(boxes, seen.obstructions), displaced, bare, strict=True
    ):
        if is_blocked and not is_displaced:
            continue
        track.misses += 1
        track.empties += bool(is_bare)
        if is_displaced or track.empties > 1:
            track.confirmed = False
        elif track.confirmed and track.misses >= _LOST_AFTER_FRAMES:
            track.confirmed = False
            lost.append(track.id)
    return lost


def is_worth_keeping(track: Track) -> bool:
    """One that has lost its place lingers, to come back with its labels if that was only glare or a passer-by."""
    had_a_past = track.sightings > 1 or track.anchors
    return track.confirmed or track.misses <= (_LINGERING_FRAMES if had_a_past else 0)
