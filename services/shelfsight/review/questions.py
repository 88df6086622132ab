"""Groups the facings that the system is unsure of, so that one answer names them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.names import Address, digest
from shelfsight.core.recognition import Box
from shelfsight.core.times import to_ms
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

    @property
    def is_disputed(self) -> bool:
        return bool(self.track.anchors) and name_of(self.track) != held_for(self.track)

    @property
    def worth(self) -> float:
        return 1 if self.is_disputed or not name_of(self.track) else 1 - confidence_of(self.track)


def doubts_in(camera: str, memory: Tracks) -> Iterator[Doubt]:
    """Among what the camera's last good frame shows."""
    frame = memory.placed
    tracks = [track for track in memory.tracks if track.confirmed and track.last_seen_ms == to_ms(frame.captured_at)]
    boxes = in_photo(boxes_of(tracks), frame).round().astype(int).tolist() if tracks else []
    for track, box in zip(tracks, boxes, strict=True):
        if (doubt := Doubt(Facing(camera, frame.id, tuple(box), track.id), track)).worth > 1 - SURE_CONFIDENCE:
            yield doubt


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
    unknown = [doubt for doubt in doubts if not name_of(doubt.track) and not doubt.is_disputed]
    asked = [doubt for doubt in doubts if doubt.is_disputed][:1] or unknown[:_MOST_SHOWN] or doubts[:1]
    first, named = asked[0], [name_of(doubt.track) for doubt in doubts]
    return Question(
        id=digest(*sorted(doubt.facing.track_id for doubt in doubts))[:8],
        reason="disputed" if first.is_disputed else "unknown" if unknown else "unsure",
        worth=round(sum(doubt.worth for doubt in doubts), 2),
        facings=[doubt.facing for doubt in asked],
        candidates=list(filter(None, dict.fromkeys([*named, held_for(first.track), *searched]))),
    )
