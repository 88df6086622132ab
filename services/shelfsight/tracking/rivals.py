"""When a newcomer takes a place. It does so at once if the difference is plain, and otherwise if it is seen again."""

from collections.abc import Mapping, Sequence

from shelfsight.core.pairs import marked
from shelfsight.tracking.matching import Match
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, in_same_place
from shelfsight.v1.state_pb2 import Track

_PLAIN_DIFFERENCE = 4
"""A difference, times the squared confidence in the new name. Raising it delays more real swaps by a frame."""
_UNMISTAKABLE_DIFFERENCE = 12
"""From here, not even an unknown pack is shown under the old name while it waits to be seen again."""
_WELL_NAMED_MARGIN = 0.05
"""Above a stranger's score, by search alone. Part of a coat or a trolley seldom scores so well."""
_CLEAR_MARGIN = 0.2
"""Likewise, to take a place in the shelf's state at first sight. A pack behind a trolley's mesh seldom scores so."""
_RIVAL_TO_A_LABEL = 2
"""The least difference from a labelled track. Under it, only a run of doubts takes the label's place."""
_SURE_CONFIDENCE = 0.8
_SIGHTINGS_TO_DISPLACE = {"sure": 2, "unsure": 4, "blocked": 12}
_DOUBTS_BORNE, _DOUBTS_BORNE_BLOCKED = 3, 12
"""Frames in a row that a track may look like something else, a different thing each time, and keep its name."""


def contest(challenge: Match, newcomer: Track, seen: Sightings) -> Track | None:
    """Which of the two the facing is shown as, if either."""
    old, position = challenge.track, challenge.facing
    well_named = bool(newcomer.guess) and _scores_well(position, seen)
    if seen.faint[position] and not well_named:
        return None
    if newcomer.guess == held_for(old):
        if not seen.blocked[position]:
            # The pack behind, or a fresh one. The place keeps its id, but a late label of the old pack passes it by.
            old.vector, old.sightings, old.doubts, old.unbroken_since_ms = newcomer.vector, 1, 0, seen.at_ms
            old.box[:] = newcomer.box
        return old
    old.doubts += 1
    is_plain = bool(newcomer.guess) and challenge.difference * newcomer.confidence**2 >= _PLAIN_DIFFERENCE
    is_other = is_plain or challenge.difference >= _UNMISTAKABLE_DIFFERENCE or old.doubts > _DOUBTS_BORNE
    if seen.blocked[position] and old.doubts < _DOUBTS_BORNE_BLOCKED:
        return None if is_other else old
    is_clear = seen.best_scores[position] > seen.yardstick.stranger_score + _CLEAR_MARGIN
    newcomer.confirmed = (is_plain and bool(is_clear)) or (well_named and old.doubts > _DOUBTS_BORNE)
    return newcomer if is_other else old


def is_rival(challenge: Match) -> bool:
    """Whether a facing that is still shown as its old track is worth remembering as perhaps another pack."""
    return bool(challenge.track.doubts) and (not challenge.track.anchors or challenge.difference >= _RIVAL_TO_A_LABEL)


def confirm(shown: Mapping[int, Track], confirmed: Sequence[Track], seen: Sightings) -> None:
    waiting = {position: track for position, track in shown.items() if not track.confirmed}
    contested = marked(in_same_place(boxes_of(waiting.values()), boxes_of(confirmed))[0], len(waiting))
    shelves_begun = {track.shelf for track in confirmed}
    for (position, track), is_contested in zip(waiting.items(), contested, strict=True):
        named = bool(track.anchors) or (bool(track.guess) and _scores_well(position, seen))
        if is_contested:
            sure = named and (bool(track.anchors) or track.confidence >= _SURE_CONFIDENCE)
            needed = _SIGHTINGS_TO_DISPLACE["blocked" if seen.blocked[position] else "sure" if sure else "unsure"]
        else:
            needed = 1 if track.shelf not in shelves_begun or (named and not seen.blocked[position]) else 2
        track.confirmed = track.sightings >= needed


def _scores_well(position: int, seen: Sightings) -> bool:
    return bool(seen.best_scores[position] > seen.yardstick.stranger_score + _WELL_NAMED_MARGIN)
