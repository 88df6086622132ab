"""Scores each rung of the ladder over a series of frames that all have a known truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np

from shelfsight.learning.judging import Judged, moved, names_at, pairs

_NEVER = 99


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    frames_to_follow: list[int] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.counts + other.counts, self.frames_to_follow + other.frames_to_follow)

    def figures(self) -> dict[str, float]:
        counts, delays = self.counts, np.array(self.frames_to_follow)
        return {
            "accuracy": counts["right"] / counts["facings"],
            "on_changed": counts["changed right"] / max(1, counts["changed"]),
            "flicker": counts["flickers"] / counts["unchanged"],
            "followed_by_2nd": float(np.mean(delays <= 2)) if len(delays) else 0,
            "frames_to_follow": float(delays[delays < _NEVER].mean()) if (delays < _NEVER).any() else 0,
        }


def score(judged: Iterable[Judged]) -> dict[str, Tally]:
    """By rung, from each camera's first labelling on."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for _, own in groupby(sorted(judged, key=lambda one: one.path), lambda one: one.path.parent):
        _score_camera(list(own), tallies)
    return tallies


def _score_camera(frames: Sequence[Judged], tallies: Mapping[str, Tally]) -> None:
    by_path = {one.path: one for one in frames}
    waiting: dict[str, dict[int, int]] = defaultdict(dict)
    for before, now in pairwise(frames):
        if not now.basis:
            continue
        (boxes, names), basis = now.truth, by_path[now.basis]
        changed = np.array(names_at(boxes, moved(basis.truth, basis.frame, now.frame)), object) != names
        last_boxes, last_names = moved(before.truth, before.frame, now.frame)
        earlier = pairs(boxes, last_boxes)
        same = {at: was for at, was in earlier if last_names[was] == names[at]}
        swapped = [at for at, _ in earlier if at not in same]
        for rung, said in now.said.items():
            right, tally = now.right(rung), tallies[rung]
            tally.counts.update(facings=len(names), right=right.sum(), changed=changed.sum())
            tally.counts["changed right"] += right[changed].sum()
            if now.basis == before.basis:
                both = [(said[at], before.said[rung][was]) for at, was in same.items()]
                both = [pair for pair in both if None not in pair]
                tally.counts.update(unchanged=len(both), flickers=sum(new != old for new, old in both))
            waiting[rung] = _follow(waiting[rung], same, swapped, right.tolist(), tally)
    for rung, own in waiting.items():
        tallies[rung].frames_to_follow += [_NEVER for shown in own.values() if shown >= 2]


def _follow(
    waiting: Mapping[int, int], same: Mapping[int, int], swapped: Sequence[int], right: Sequence[bool], tally: Tally
) -> dict[int, int]:
    """`waiting` counts the frames that have shown each swapped facing under a wrong name."""
    tally.frames_to_follow += [_NEVER for was, shown in waiting.items() if was not in same.values() and shown >= 2]
    counted = {now: waiting[was] + 1 for now, was in same.items() if was in waiting} | dict.fromkeys(swapped, 1)
    tally.frames_to_follow += [shown for now, shown in counted.items() if right[now]]
    return {now: shown for now, shown in counted.items() if not right[now]}
