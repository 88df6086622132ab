"""Names tracks from the mean of their crops, which holds no name that a corrected label would have to take back."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.naming import NAMING_CONFIDENCE, candidate_parts, name_by, write_names
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import confidence_of, held_for, name_of, vectors_of
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.state_pb2 import Track

_LOYALTY = 0.03
"""What a track's present name gains. Raising it stops more flicker, and lets a wrong first guess last longer."""
_KEEPING_CONFIDENCE = 0.2


def guess_names(tracks: Mapping[int, Track], seen: Sightings, *, loyal: bool) -> Array:
    """`tracks` is by facing. Sets each one's guess, and returns its scores, a row each."""
    facings, yardstick = np.array(list(tracks), int), seen.yardstick
    scores = yardstick.scores(vectors_of(list(tracks.values()), seen.vectors.shape[1]), facings)
    if not scores.size:
        for track in tracks.values():
            track.guess, track.confidence = "", 0
        return scores
    for row, (facing, track) in zip(scores, tracks.items(), strict=True):
        # An anchored track's guess is what is left if its label is withdrawn, so that label must play no part.
        if not track.anchors:
            row += _history_for(track, facing, seen)
        if loyal and track.guess in yardstick.columns:
            row[yardstick.columns[track.guess]] += _LOYALTY
    confidences = yardstick.confidences(scores, facings).tolist()
    for track, column, confidence in zip(tracks.values(), scores.argmax(1).tolist(), confidences, strict=True):
        best = yardstick.product_ids[column]
        needed = _KEEPING_CONFIDENCE if loyal and best == track.guess else NAMING_CONFIDENCE
        track.guess, track.confidence = best if round(confidence, 4) > needed else "", confidence
    return scores


def show_names(frame: Frame, tracks: Mapping[int, Track], scores: Array, seen: Sightings) -> None:
    """Writes the tracks' names on their facings. The ranker's or a label's product is lifted to first place."""
    yardstick = seen.yardstick
    for row, track in zip(scores, tracks.values(), strict=True):
        first = track.verdict.product_id or (held_for(track) if track.anchors else "")
        if first in yardstick.columns:
            column = yardstick.columns[first]
            row[column] = max(row[column], np.delete(row, column).max(initial=-1) + _LOYALTY)
    namings = name_by(scores, yardstick, np.array(list(tracks), int))
    for (position, track), naming, row in zip(tracks.items(), namings, scores, strict=True):
        facing, history = frame.facings[position], _history_for(track, position, seen)
        write_names([facing], [replace(naming, product_id=name_of(track), confidence=confidence_of(track))])
        facing.track_id = track.id
        facing.history[:] = candidate_parts(naming, history, yardstick)
        facing.tracking[:] = candidate_parts(naming, row - history - seen.scores[position], yardstick)


def _history_for(track: Track, facing: int, seen: Sightings) -> Array:
    bonus = seen.history[facing].copy()
    if track.unlike in seen.yardstick.columns:
        bonus[seen.yardstick.columns[track.unlike]] = 0
    return np.asarray(bonus)
