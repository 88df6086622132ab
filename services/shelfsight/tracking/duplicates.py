"""Keeps one facing for each pack."""

from collections.abc import Mapping

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.geometry import areas, shared_areas
from shelfsight.core.pairs import touching
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, in_same_place
from shelfsight.v1.state_pb2 import Track

_LABEL_MERIT, _TRACK_MERIT, _FAINT_DEMERIT = 0.45, 0.15, 0.3
_STRADDLING_SHARE = 0.6
_CLEARLY_BETTER = 0.03


def one_for_each_pack(shown: Mapping[int, Track], seen: Sightings) -> dict[int, Track]:
    """The detector may box a pack twice or in halves, and a labelled place may frame it too.

    The box that looks most like a product stays, with a start for a label's track. Packs do overlap, so two boxes both
    stay if each has its own place on the shelf, or if nothing sets one above the other.
    """
    positions, tracks = np.array(list(shown), int), list(shown.values())
    boxes, faint = seen.boxes[positions], seen.faint[positions]
    anchored = np.array([bool(track.anchors) for track in tracks], bool)
    confirmed = np.array([track.confirmed for track in tracks], bool)
    placed = anchored | (confirmed & np.array([bool(track.unlike) for track in tracks], bool))
    ordinary = ~placed & ~faint
    merits = seen.best_scores[positions] + (_LABEL_MERIT * anchored + _TRACK_MERIT * confirmed - _FAINT_DEMERIT * faint)
    ranks = np.argsort(np.lexsort((positions, -merits)))

    # A box may clash with another, or with the place of that other's track.
    own, other = in_same_place(boxes, np.vstack([boxes, boxes_of(tracks)]))
    other %= max(1, len(tracks))
    both_stay = (placed[own] & placed[other]) | (ordinary[own] & ordinary[other] & (confirmed[own] == confirmed[other]))
    clashes = np.flatnonzero(~both_stay & (ranks[other] < ranks[own]))
    kept = ~_straddles(positions, seen)
    for clash in clashes[np.argsort(ranks[own[clashes]])]:
        kept[own[clash]] &= not kept[other[clash]]
    return {position: shown[position] for position in sorted(positions[kept].tolist())}


def _straddles(positions: Array, seen: Sightings) -> Array:
    """Whether each is faint and lies across better packs, as a labelled place does once its row has been shifted."""
    boxes, scores = seen.boxes[positions], seen.best_scores
    own, other = touching(boxes, seen.boxes)
    is_better = ~seen.faint[other] & (scores[other] > scores[positions[own]] + _CLEARLY_BETTER)
    covered = np.bincount(own, shared_areas(boxes[own], seen.boxes[other]) * is_better, len(boxes))
    return np.asarray(seen.faint[positions] & (covered > _STRADDLING_SHARE * areas(boxes)))
