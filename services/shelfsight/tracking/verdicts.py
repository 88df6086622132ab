"""From the ranker's chances to a name that holds still, or to unknown."""

from collections.abc import Mapping, Sequence

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.geometry import overlaps
from shelfsight.core.naming import NAMING_CONFIDENCE
from shelfsight.core.times import HOUR_MS
from shelfsight.tracking.features import candidates_of
from shelfsight.tracking.ranker import Rank
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, name_of
from shelfsight.v1.state_pb2 import Track, Verdict

_LABEL_BINDS_MS = 8 * HOUR_MS
"""After that the labelled pack may well have been sold, so the label is evidence like any other."""
_SAME_PLACE_IOU = 0.5
_LEAD_TO_RENAME = 0.6
"""Raising it stops more flicker, and lets a wrong name last longer."""
_KEEPING_CONFIDENCE = 0.15


def names_in_place(tracks: Sequence[Track], seen: Sightings) -> dict[int, str]:
    """By facing, the name last shown there. It goes by place, or two tracks that contest one could take turns."""
    rows, facings, _ = overlaps(boxes_of(tracks), seen.boxes, _SAME_PLACE_IOU)
    last_seen_ms = np.array([track.last_seen_ms for track in tracks], int)[rows]
    in_order = np.argsort(last_seen_ms, kind="stable")[np.count_nonzero(last_seen_ms == 0) :]
    return {
        facing: name_of(tracks[row])
        for row, facing in zip(rows[in_order].tolist(), facings[in_order].tolist(), strict=True)
    }


def give_verdicts(
    tracks: Mapping[int, Track], scores: Array, seen: Sightings, ranker: Rank | None, present: Mapping[int, str]
) -> None:
    """`tracks` is by facing, and `scores` has a row for each. Verdicts never change how tracks are followed."""
    if not ranker or not scores.size:
        for track in tracks.values():
            track.ClearField("verdict")
        return
    candidates = candidates_of(tracks, scores, seen)
    chances = ranker(candidates) * _passing_chances(tracks, scores, seen)[:, None]
    for (facing, track), names, row in zip(tracks.items(), candidates.names, chances.tolist(), strict=True):
        if track.anchors and _binds(track, seen):
            track.ClearField("verdict")
        else:
            track.verdict.CopyFrom(_verdict(dict(zip(names, row, strict=True)), present.get(facing, "")))


def _passing_chances(tracks: Mapping[int, Track], scores: Array, seen: Sightings) -> Array:
    """That each scores well enough to be any product. Search knows that for this company, and the ranker does not."""
    facings = np.array(list(tracks))
    best = np.maximum(seen.best_scores[facings], scores.max(1))
    passing = seen.yardstick.confidences(best[:, None], facings)
    return np.where([not track.anchors for track in tracks.values()], passing, 1)


def _binds(track: Track, seen: Sightings) -> bool:
    """A label that a person has checked binds for as long as its track lasts. So does one that search cannot judge."""
    anchor = track.anchors[-1]
    return (
        anchor.checked
        or seen.at_ms - anchor.given_ms <= _LABEL_BINDS_MS
        or held_for(track) not in seen.yardstick.columns
    )


def _verdict(chances: Mapping[str, float], present: str) -> Verdict:
    best = max(chances, key=chances.__getitem__)
    if chances.get(present, 0) > max(_KEEPING_CONFIDENCE, chances[best] - _LEAD_TO_RENAME):
        return Verdict(product_id=present, confidence=chances[present], named=True)
    return Verdict(product_id=best, confidence=chances[best], named=chances[best] > NAMING_CONFIDENCE)
