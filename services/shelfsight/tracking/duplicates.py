"""Keeps one facing for each pack."""

from collections.abc import Mapping

import numpy as np

from shelfsight.core.geometry import covered_shares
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
    merits = {position: _merit(track, position, seen) for position, track in shown.items()}
    positions = sorted(set(shown) - _straddlers(shown, seen), key=lambda position: (-merits[position], position))
    tracks, boxes = [shown[position] for position in positions], seen.boxes[positions]
    placed = np.array([bool(track.anchors or (track.confirmed and track.unlike)) for track in tracks], bool)
    confirmed = np.array([track.confirmed for track in tracks], bool)
    ordinary = ~placed & ~seen.faint[positions]
    both_stay = np.outer(placed, placed) | (np.outer(ordinary, ordinary) & np.equal.outer(confirmed, confirmed))
    clashes = (in_same_place(boxes, boxes) | in_same_place(boxes, boxes_of(tracks))) & ~both_stay
    kept = np.zeros(len(positions), bool)
    for rank in range(len(positions)):
        kept[rank] = not (clashes[rank] & kept).any()
    return {position: shown[position] for position in sorted(np.array(positions, int)[kept].tolist())}


def _straddlers(shown: Mapping[int, Track], seen: Sightings) -> set[int]:
    """Faint boxes that lie across better packs, as a labelled place does once its row has been shifted along."""
    straddlers = set()
    for position in (position for position in shown if seen.faint[position]):
        better = seen.boxes[~seen.faint & (seen.best_scores > seen.best_scores[position] + _CLEARLY_BETTER)]
        if covered_shares(seen.boxes[[position]], better).item() > _STRADDLING_SHARE:
            straddlers.add(position)
    return straddlers


def _merit(track: Track, position: int, seen: Sightings) -> float:
    standing = (
        _LABEL_MERIT * bool(track.anchors) + _TRACK_MERIT * track.confirmed - _FAINT_DEMERIT * seen.faint[position]
    )
    return float(seen.best_scores[position] + standing)
