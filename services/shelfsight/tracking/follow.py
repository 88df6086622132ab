"""Carries a camera's tracks over one frame.

A track is *confirmed* while it is part of the shelf's state. A facing that is unlike its track starts an
unconfirmed one, as its rival.
"""

from collections.abc import Container, Mapping
from itertools import compress

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.geometry import overlaps
from shelfsight.core.messages import to_box_messages
from shelfsight.core.names import digest
from shelfsight.core.pairs import marked
from shelfsight.tracking.absences import count_absences, is_worth_keeping
from shelfsight.tracking.duplicates import one_for_each_pack
from shelfsight.tracking.matching import Match, match
from shelfsight.tracking.names import guess_names, show_names
from shelfsight.tracking.ranker import Rank
from shelfsight.tracking.rivals import confirm, contest, is_rival
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, in_photo, keep_only, set_vectors, vectors_of
from shelfsight.tracking.verdicts import give_verdicts, names_in_place
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.state_pb2 import Track, Tracks

_REMEMBERED_CROPS = 8
_SAME_BOX_IOU = 0.6


def follow(memory: Tracks, frame: Frame, event_id: str, ranker: Rank | None) -> list[str]:
    """Names the frame's facings, and gives a track id to those that show a pack. Returns the tracks that are lost."""
    seen, tracks = Sightings.of(frame), list(memory.tracks)
    established = {track.id for track in tracks if track.confirmed}
    present = {} if memory.unsettled else names_in_place(tracks, seen)
    matches = match(tracks, seen)
    shown = {one.facing: one.track for one in matches if one.difference < 1}
    _continue(shown, seen)
    challenges = {one.facing: one for one in matches if one.difference >= 1 and one.track.confirmed}
    born = _newcomers(frame, event_id, seen, shown, challenges)
    for position, newcomer in born.items():
        winner = contest(challenges[position], newcomer, seen) if position in challenges else newcomer
        if winner:
            shown[position] = winner
    shown = one_for_each_pack(shown, seen)
    tracks += [born[one] for one in shown if one in born and (shown[one] is born[one] or is_rival(challenges[one]))]
    scores = guess_names(shown, seen, loyal=not memory.unsettled)
    give_verdicts(shown, scores, seen, ranker, present)
    show_names(frame, shown, scores, seen)
    for position in compress(shown, _are_boxed_otherwise(shown, seen)):
        (box,) = to_box_messages(in_photo(boxes_of([shown[position]]), frame))
        frame.facings[position].product.box.CopyFrom(box)

    showing = {track.id for track in shown.values()} | {born[position].id for position in shown if position in born}
    missing = [track for track in tracks if track.id not in showing]
    confirm(shown, [track for track in tracks if track.confirmed], seen)
    lost = count_absences(missing, list(shown.values()), established, seen)
    for track in shown.values():
        track.last_seen_ms, track.misses, track.empties = seen.at_ms, 0, 0
    memory.tracks.extend(tracks[len(memory.tracks) :])
    keep_only(memory, list(map(is_worth_keeping, tracks)))
    memory.unsettled = False
    return lost


def _continue(tracks: Mapping[int, Track], seen: Sightings) -> None:
    """Moves each track's vector and box towards its facing's."""
    for track in tracks.values():
        track.doubts = 0
        track.sightings += 1
        if track.misses and not track.confirmed:
            track.away_ms[:] = track.last_seen_ms, seen.at_ms
    # A half-covered crop teaches the track nothing.
    taught = {position: track for position, track in tracks.items() if not seen.blocked[position]}
    means = vectors_of(list(taught.values()), seen.vectors.shape[1])
    crops = np.array([min(track.sightings, _REMEMBERED_CROPS) for track in taught.values()], np.float32)
    set_vectors(taught.values(), means + (seen.vectors[list(taught)] - means) / crops[:, None])
    halfway = (boxes_of(taught.values()) + seen.boxes[list(taught)]) / 2
    for track, box, stays in zip(taught.values(), halfway.tolist(), _are_boxed_otherwise(taught, seen), strict=True):
        if not stays:
            track.box[:] = box


def _are_boxed_otherwise(tracks: Mapping[int, Track], seen: Sightings) -> Array:
    """Where the detector frames a pack quite differently from its labeller, and worse, the labeller's box stands."""
    rows, fitting, _ = overlaps(boxes_of(tracks.values()), seen.boxes, _SAME_BOX_IOU)
    own = np.array(list(tracks), int)[rows]
    fits = marked(rows[fitting == own], len(tracks))
    has_better = marked(rows[seen.best_scores[fitting] > seen.best_scores[own]], len(tracks))
    return np.asarray(np.array([bool(track.anchors) for track in tracks.values()], bool) & has_better & ~fits)


def _newcomers(
    frame: Frame, event_id: str, seen: Sightings, continued: Container[int], challenges: Mapping[int, Match]
) -> dict[int, Track]:
    """A new, named track for each facing that continues none. A faint one needs a track to have stood there."""
    born = {}
    for position, facing in enumerate(frame.facings):
        if position not in continued and (position in challenges or not facing.faint):
            track = born[position] = Track(
                id=digest(event_id, str(position)),
                shelf=frame.regions[facing.region].shelf,
                box=seen.boxes[position].tolist(),
                sightings=1,
                first_seen_ms=seen.at_ms,
                unbroken_since_ms=seen.at_ms,
                unlike=held_for(challenges[position].track) if position in challenges else "",
            )
            if position in challenges:
                track.labelled_vector = challenges[position].track.labelled_vector
    set_vectors(born.values(), seen.vectors[list(born)])
    guess_names(born, seen, loyal=False)
    return born
