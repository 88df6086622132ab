"""Carries a camera's tracks over one frame.

A track is *confirmed* while it is part of the shelf's state. A facing that is unlike its track starts an unconfirmed
rival, which takes the place at once if the difference is plain, and otherwise only if it is seen again.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from shelfsight.core.names import digest
from shelfsight.tracking.absences import count_absences, is_worth_keeping
from shelfsight.tracking.matching import Match, match
from shelfsight.tracking.names import guess_names, show_names
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, in_same_place, keep_only, name_of, set_vector, vectors_of
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.state_pb2 import Track, Tracks

_REMEMBERED_CROPS = 8
_PLAIN_DIFFERENCE = 4
"""A difference, times the confidence in the new name. Raising it delays more real swaps by a frame."""
_UNMISTAKABLE_DIFFERENCE = 12
"""From here, not even an unknown pack is shown under the old name while it waits to be seen again."""
_WELL_NAMED_MARGIN = 0.05
"""Above a stranger's score, by search alone. Part of a coat or a trolley seldom scores so well."""
_SIGHTINGS_TO_DISPLACE = {"named": 2, "unknown": 4, "blocked": 12}
_DOUBTS_BORNE, _DOUBTS_BORNE_BLOCKED = 3, 12
"""Frames in a row that a track may look like something else, a different thing each time, and keep its name."""


def follow(memory: Tracks, frame: Frame, event_id: str) -> list[str]:
    """Names the frame's facings, and gives a track id to those that show a pack. Returns the tracks that are lost."""
    seen, tracks = Sightings.of(frame), list(memory.tracks)
    established = {track.id for track in tracks if track.confirmed}
    matches = match(tracks, seen)
    shown = {one.facing: _continued(one, seen) for one in matches if one.difference < 1}
    challenges = {one.facing: one for one in matches if one.difference >= 1 and one.track.confirmed}
    born = {
        position: _new_track(digest(event_id, str(position)), frame, position, seen)
        for position in range(len(seen.boxes))
        if position not in shown and (position in challenges or not seen.faint[position])
    }
    guess_names(born, seen, loyal=False)
    for position, newcomer in born.items():
        winner = _contest(challenges[position], newcomer, seen) if position in challenges else newcomer
        if winner:
            shown[position] = winner
    shown = _one_for_each_pack(shown, seen)
    tracks += [
        born[position]
        for position, track in shown.items()
        if position in born and (track is born[position] or track.doubts)
    ]
    scores = guess_names(shown, seen, loyal=not memory.unsettled)
    show_names(frame, shown, scores, seen)
    showing = {track.id for track in shown.values()} | {born[position].id for position in shown if position in born}
    missing = [track for track in tracks if track.id not in showing]
    _confirm(shown, [track for track in tracks if track.confirmed], seen)
    lost = count_absences(missing, list(shown.values()), established, seen)
    for track in shown.values():
        track.last_seen_ms, track.misses, track.empties = seen.at_ms, 0, 0
    keep_only(memory, filter(is_worth_keeping, tracks))
    memory.unsettled = False
    return lost


def _continued(one: Match, seen: Sightings) -> Track:
    track = one.track
    track.doubts = 0
    track.sightings += 1
    # A half-covered crop teaches the track nothing.
    if not seen.blocked[one.facing]:
        mean = vectors_of([track], seen.vectors.shape[1])[0]
        set_vector(track, mean + (seen.vectors[one.facing] - mean) / min(track.sightings, _REMEMBERED_CROPS))
        track.box[:] = ((np.array(track.box) + seen.boxes[one.facing]) / 2).tolist()
    return track


def _new_track(track_id: str, frame: Frame, position: int, seen: Sightings) -> Track:
    shelf = frame.regions[frame.facings[position].region].shelf
    track = Track(id=track_id, shelf=shelf, box=seen.boxes[position].tolist(), sightings=1)
    track.first_seen_ms = track.unbroken_since_ms = seen.at_ms
    set_vector(track, seen.vectors[position])
    return track


def _contest(challenge: Match, newcomer: Track, seen: Sightings) -> Track | None:
    """Which of the two the facing is shown as, if either."""
    old, position = challenge.track, challenge.facing
    well_named = bool(newcomer.guess) and _scores_well(position, seen)
    if seen.faint[position] and not well_named:
        return None
    if newcomer.guess == name_of(old):
        if not seen.blocked[position]:
            # The pack behind, or a fresh one. The place keeps its id, but a late label of the old pack passes it by.
            old.vector, old.sightings, old.doubts, old.unbroken_since_ms = newcomer.vector, 1, 0, seen.at_ms
            old.box[:] = newcomer.box
        return old
    old.doubts += 1
    is_other = challenge.difference >= _UNMISTAKABLE_DIFFERENCE or old.doubts > _DOUBTS_BORNE
    if seen.blocked[position] and old.doubts < _DOUBTS_BORNE_BLOCKED:
        return None if is_other else old
    is_plain = challenge.difference * newcomer.confidence >= _PLAIN_DIFFERENCE
    newcomer.confirmed = well_named and (is_plain or old.doubts > _DOUBTS_BORNE)
    return newcomer if newcomer.confirmed or is_other else old


def _confirm(shown: Mapping[int, Track], confirmed: Sequence[Track], seen: Sightings) -> None:
    waiting = {position: track for position, track in shown.items() if not track.confirmed}
    contested = np.any(in_same_place(boxes_of(waiting.values()), boxes_of(confirmed)), axis=1)
    shelves_begun = {track.shelf for track in confirmed}
    for (position, track), is_contested in zip(waiting.items(), contested, strict=True):
        named = bool(track.anchors) or (bool(track.guess) and _scores_well(position, seen))
        if is_contested:
            needed = _SIGHTINGS_TO_DISPLACE["blocked" if seen.blocked[position] else "named" if named else "unknown"]
        else:
            needed = 1 if track.shelf not in shelves_begun or (named and not seen.blocked[position]) else 2
        track.confirmed = track.sightings >= needed


def _scores_well(position: int, seen: Sightings) -> bool:
    return bool(seen.scores[position].max(initial=-1) > seen.yardstick.stranger_score + _WELL_NAMED_MARGIN)


def _one_for_each_pack(shown: Mapping[int, Track], seen: Sightings) -> dict[int, Track]:
    """The detector may box a pack twice, or in halves. Two boxes in one place both stay only if they are equals."""
    standings = {position: _standing(track, seen.faint[position]) for position, track in shown.items()}
    positions = sorted(shown, key=lambda position: (-standings[position], position))
    ranks, boxes = np.array([standings[position] for position in positions]), seen.boxes[positions]
    clashes = in_same_place(boxes, boxes) | in_same_place(boxes, boxes_of(shown[position] for position in positions))
    clashes &= ranks[:, None] < ranks
    kept = np.zeros(len(positions), bool)
    for place in range(len(positions)):
        kept[place] = not (clashes[place] & kept).any()
    return {position: shown[position] for position in sorted(np.array(positions, int)[kept].tolist())}


def _standing(track: Track, faint: bool) -> int:
    return 4 if track.anchors else 2 * (not faint) + track.confirmed
