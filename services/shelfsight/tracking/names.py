"""Names tracks from the mean of their crops, which holds no name that a corrected label would have to take back."""

from collections.abc import Mapping, Sequence

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.naming import NAMING_CONFIDENCE, shortlists, write_name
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
    # An anchored track's guess is what is left if its label is withdrawn, so that label must play no part.
    scores += _history_for(tracks, seen) * np.array([[not track.anchors] for track in tracks.values()])
    if loyal:
        scores[_cells([track.guess for track in tracks.values()], seen)] += _LOYALTY
    confidences = yardstick.confidences(scores, facings).tolist()
    for track, column, confidence in zip(tracks.values(), scores.argmax(1).tolist(), confidences, strict=True):
        best = yardstick.product_ids[column]
        needed = _KEEPING_CONFIDENCE if loyal and best == track.guess else NAMING_CONFIDENCE
        track.guess, track.confidence = best if round(confidence, 4) > needed else "", confidence
    return scores


def show_names(frame: Frame, tracks: Mapping[int, Track], scores: Array, seen: Sightings) -> None:
    """Writes the tracks' names on their facings. The ranker's or a label's product is lifted to first place."""
    firsts = [track.verdict.product_id or (held_for(track) if track.anchors else "") for track in tracks.values()]
    lifted, rivals = _cells(firsts, seen), scores.copy()
    rivals[lifted] = -1
    scores[lifted] = np.maximum(scores[lifted], rivals.max(1, initial=-1)[lifted[0]] + _LOYALTY)
    columns, candidates = shortlists(scores, seen.yardstick)
    history = np.take_along_axis(_history_for(tracks, seen), columns, 1)
    searched = np.take_along_axis(seen.scores[list(tracks)], columns, 1)
    tracking = np.take_along_axis(scores, columns, 1) - history - searched
    for row, (position, track) in enumerate(tracks.items()):
        facing = frame.facings[position]
        write_name(facing, name_of(track), confidence_of(track), candidates[row])
        facing.track_id, facing.history[:], facing.tracking[:] = track.id, history[row].tolist(), tracking[row].tolist()


def _history_for(tracks: Mapping[int, Track], seen: Sightings) -> Array:
    bonus = seen.history[list(tracks)]
    bonus[_cells([track.unlike for track in tracks.values()], seen)] = 0
    return np.asarray(bonus)


def _cells(names: Sequence[str], seen: Sightings) -> tuple[Array, Array]:
    """Where each row's product is in a matrix of scores, if it has a column."""
    columns = seen.columns_of(names)
    return np.flatnonzero(columns >= 0), columns[columns >= 0]
