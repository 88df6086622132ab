"""Groups the facings that the system is unsure of, so that one answer names them all."""

import heapq
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.names import Address, digest
from shelfsight.core.recognition import Box
from shelfsight.core.times import to_ms
from shelfsight.core.updates import copied
from shelfsight.core.vectors import unit
from shelfsight.records.frames import FrameRef
from shelfsight.tracking.tracks import boxes_of, confidence_of, held_for, in_photo, name_of, vectors_of
from shelfsight.v1.state_pb2 import Track, Tracks

MOST_DOUBTS = 4000
"""Grouping compares every pair, so it takes only the least certain facings."""
SURE_CONFIDENCE = 0.95
_MOST_SHOWN = 24
"""Of a group. A person can check this many at a glance, and search needs no more to learn the rest."""
_SAME_PRODUCT = 0.9
"""The mean cosine from which two groups join. Lowering it makes fewer questions, and mixes more look-alikes."""


@dataclass(frozen=True)
class Facing:
    """`box` is in pixels of that frame."""

    camera: str
    frame_id: str
    box: Box
    track_id: str = ""

    @property
    def frame(self) -> FrameRef:
        return FrameRef.parse(Address.parse(self.camera), self.frame_id)


@dataclass(frozen=True)
class Question:
    """`worth` is how many of the group are expected to be wrong or unnamed now. `facings` are its most typical."""

    id: str
    reason: Literal["unknown", "unsure", "disputed"]
    worth: float
    facings: list[Facing]
    candidates: list[str]


@dataclass(frozen=True)
class Doubt:
    facing: Facing
    track: Track
    worth: float


def worst_doubts(memories: Iterable[tuple[str, Tracks]], dismissed: Container[str]) -> list[Doubt]:
    """Of these cameras, worst first. `dismissed` holds digests of tracks' ids."""
    worst: list[Doubt] = []
    floor = 1 - SURE_CONFIDENCE
    for camera, memory in memories:
        worst += (doubt for doubt in doubts_in(camera, memory, floor) if digest(doubt.track.id) not in dismissed)
        if len(worst) > 2 * MOST_DOUBTS:
            worst = heapq.nlargest(MOST_DOUBTS, worst, key=lambda doubt: doubt.worth)
            if (floor := worst[-1].worth) >= 1:
                break
    return heapq.nlargest(MOST_DOUBTS, worst, key=lambda doubt: doubt.worth)


def doubts_in(camera: str, memory: Tracks, floor: float = 1 - SURE_CONFIDENCE) -> Iterator[Doubt]:
    """Among what the camera's last good frame shows."""
    frame, at_ms = memory.placed, to_ms(memory.placed.captured_at)
    tracks = [one for one in memory.tracks if one.confirmed and one.last_seen_ms == at_ms and _worth(one) > floor]
    boxes = in_photo(boxes_of(tracks), frame).round().astype(int).tolist() if tracks else []
    for track, box in zip(tracks, boxes, strict=True):
        # The track itself would keep all of its camera's in memory.
        yield Doubt(Facing(camera, frame.id, tuple(box), track.id), copied(track), _worth(track))


def _is_disputed(track: Track) -> bool:
    return bool(track.anchors) and name_of(track) != held_for(track)


def _worth(track: Track) -> float:
    return 1 if not name_of(track) or _is_disputed(track) else 1 - confidence_of(track)


def grouped(doubts: Sequence[Doubt], dimensions: int) -> list[tuple[list[Doubt], Array]]:
    """Each group with its mean vector, the most worthwhile first."""
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors = vectors_of([doubt.track for doubt in doubts], dimensions)
    directions, numbers = unit(vectors), np.ones(len(doubts), int)
    if len(doubts) > 1:
        distances = np.maximum(1 - directions @ directions.T, 0)[np.triu_indices(len(doubts), 1)]
        numbers = fcluster(linkage(distances, "average"), 1 - _SAME_PRODUCT, "distance")
    groups = []
    for number in np.unique(numbers):
        members = np.flatnonzero(numbers == number)
        mean = vectors[members].mean(0)
        groups.append(([doubts[one] for one in members[np.argsort(-directions[members] @ mean)]], mean))
    return sorted(groups, key=lambda group: -sum(doubt.worth for doubt in group[0]))


def question_about(doubts: Sequence[Doubt], searched: Sequence[str]) -> Question:
    """Its id lasts for as long as the same tracks are grouped.

    Only unknowns are named together. Unsure facings tend to be a mix of look-alikes, so one stands for them.
    """
    unknown = [doubt for doubt in doubts if not name_of(doubt.track) and not _is_disputed(doubt.track)]
    asked = [doubt for doubt in doubts if _is_disputed(doubt.track)][:1] or unknown[:_MOST_SHOWN] or doubts[:1]
    first, named = asked[0], [name_of(doubt.track) for doubt in doubts]
    return Question(
        id=digest(*sorted(doubt.facing.track_id for doubt in doubts))[:8],
        reason="disputed" if _is_disputed(first.track) else "unknown" if unknown else "unsure",
        worth=round(sum(doubt.worth for doubt in doubts), 2),
        facings=[doubt.facing for doubt in asked],
        candidates=list(filter(None, dict.fromkeys([*named, held_for(first.track), *searched]))),
    )
