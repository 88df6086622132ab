"""Pairs facings with tracks by overlap, and judges whether each is still the same pack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.geometry import overlaps
from shelfsight.core.pairs import best_pairs, marked
from shelfsight.core.vectors import unit
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, vectors_of
from shelfsight.v1.state_pb2 import Track

_LEAST_OVERLAP = 0.3
_MOST_UNLIKE = 0.3
"""How much less like its track a pack may be than most in the frame are, and still be the same pack.

The comparison is with the rest of the frame because a change of light makes every pack less like its track.
"""
_MOST_SWING = (0.06, 0.14)
"""How far the scores may swing from the track's product to a rival, likewise: in a clean frame, and in a poor one.

This is what notices a look-alike. Raising them lets more swaps hide, and lowering them brings flicker back.
"""
_USUAL_LIKENESS = (0.95, 0.7)
"""Of packs to their tracks: in a clean frame, and in a poor one."""
_SWING_WEIGHT = 8
_KNOWN_MARGIN = 0.15
_FAINT_PENALTY = 0.15


class Match(NamedTuple):
    """`difference` is under 1 for the same pack, and grows with the evidence that it is another."""

    track: Track
    facing: int
    difference: float


def match(tracks: Sequence[Track], seen: Sightings) -> list[Match]:
    rows, facings, ious = overlaps(boxes_of(tracks), seen.boxes, _LEAST_OVERLAP)
    if not len(rows):
        return []
    pasts = vectors_of(tracks, seen.vectors.shape[1])[rows]
    likeness = np.vecdot(unit(pasts), seen.vectors[facings])
    best_of_each = np.zeros(len(tracks))
    np.maximum.at(best_of_each, rows, likeness)
    usual = np.clip(np.median(best_of_each[marked(rows, len(tracks))]), _USUAL_LIKENESS[1], _USUAL_LIKENESS[0])
    most_swing = np.interp(usual, _USUAL_LIKENESS[::-1], _MOST_SWING[::-1])
    swings = _swings([tracks[row] for row in rows.tolist()], pasts, facings, seen)
    differences = np.maximum((usual - likeness) / _MOST_UNLIKE, swings / most_swing)

    standing = np.array([0.3 * bool(track.anchors) + 0.1 * track.confirmed for track in tracks])
    # Of facings that all differ from a track, its challenger is the one that looks most like a product.
    closeness = np.where(differences < 1, likeness - _SWING_WEIGHT * swings, seen.best_scores[facings])
    merits = ious + closeness + standing[rows] - _FAINT_PENALTY * seen.faint[facings]
    kept = best_pairs(rows, facings, merits + 100 * (differences < 1))
    return [
        Match(tracks[row], facing, difference)
        for row, facing, difference in zip(*(one[kept].tolist() for one in (rows, facings, differences)), strict=True)
    ]


def _swings(tracks: Sequence[Track], pasts: Array, facings: Array, seen: Sightings) -> Array:
    """A pack that search always gets wrong, and a label has put right, does not swing: its scores are as they were."""
    if not seen.scores.shape[1]:
        return np.zeros(len(facings))
    now, past = seen.scores[facings], seen.yardstick.scores(pasts, facings)
    gains, pairs, favourites = now - past, np.arange(len(facings)), past.argmax(1)
    named = [seen.yardstick.columns.get(held_for(one), best) for one, best in zip(tracks, favourites, strict=True)]
    swings = gains[pairs, now.argmax(1)] - np.minimum(gains[pairs, favourites], gains[pairs, named])
    # Which product a stranger is least unlike is noise.
    is_known = np.maximum(now.max(1), past.max(1)) > seen.yardstick.stranger_score + _KNOWN_MARGIN
    return np.asarray(swings * (is_known | [bool(track.anchors) for track in tracks]))
