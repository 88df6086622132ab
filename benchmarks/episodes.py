"""What really happened in a simulated store, and how findings measure up to it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shelfsight.core.arrays import Boxes
from shelfsight.core.geometry import as_boxes, best_ious, covered_shares
from shelfsight.core.messages import to_boxes
from shelfsight.simulator.truth import SlotTruth
from shelfsight.v1.findings_pb2 import FINDING_KIND_MISPLACED as MISPLACED
from shelfsight.v1.findings_pb2 import FINDING_KIND_OUT_OF_STOCK as OUT
from shelfsight.v1.findings_pb2 import Finding, FindingKind

KINDS = {OUT: "out of stock", MISPLACED: "misplaced"}
_DEADLINE_FRAMES = 2
_OBSTRUCTED_SHARE = 0.1


@dataclass
class Episode:
    """One stock-out, or one stray pack's stay. `shown` counts the frames that had it in clear view."""

    kind: FindingKind.ValueType
    product_id: str
    slots: Sequence[SlotTruth]
    shown: int = 0
    found_after: int | None = None


@dataclass
class Score:
    episodes: list[Episode] = field(default_factory=list)
    counts: Counter[tuple[FindingKind.ValueType, str]] = field(default_factory=Counter)

    def judge(
        self,
        opened: Sequence[Finding],
        slots: Sequence[SlotTruth],
        obstructions: Boxes,
        before: Mapping[object, Episode],
    ) -> dict[object, Episode]:
        """A finding is true if it is the first for an episode that is under way. Returns those episodes."""
        current = dict(_episodes(slots, before))
        self.episodes += [episode for key, episode in current.items() if key not in before]
        for episode in current.values():
            episode.shown += not _is_obstructed(as_boxes([slot.box for slot in episode.slots]), obstructions)
        self.counts.update((finding.kind, "raised") for finding in opened)
        for finding in (finding for finding in opened if finding.kind in KINDS):
            if real := next((one for one in current.values() if _tells_of(finding, one)), None):
                real.found_after = real.shown
            else:
                self.counts[finding.kind, "false"] += 1
                self.counts[finding.kind, "obstructed"] += _is_obstructed(to_boxes(finding.boxes), obstructions)
        return current

    def figures(self, kind: FindingKind.ValueType) -> dict[str, float]:
        due = [one for one in self.episodes if one.kind == kind and one.shown >= _DEADLINE_FRAMES]
        delays = np.array([np.inf if one.found_after is None else one.found_after for one in due])
        return {
            "precision": 1 - self.counts[kind, "false"] / max(1, self.counts[kind, "raised"]),
            "recall": float(np.mean(delays <= _DEADLINE_FRAMES)),
            "recall_by_3rd": float(np.mean(delays <= _DEADLINE_FRAMES + 1)),
            "recall_ever": float(np.mean(delays < np.inf)),
            "events": len(due),
            "raised": self.counts[kind, "raised"],
            "false_by_passers_by": self.counts[kind, "obstructed"],
            "in_the_dark": self.counts[kind, "dark"],
        }


def _episodes(slots: Sequence[SlotTruth], before: Mapping[object, Episode]) -> Iterator[tuple[object, Episode]]:
    """A product is out from when no facing of it is left and one of its places is bare, until a facing is back."""
    places, showing = defaultdict(list), {slot.showing for slot in slots}
    happening: dict[object, Episode] = {}
    for number, slot in enumerate(slots):
        places[slot.planned].append(slot)
        if slot.showing not in ("", slot.planned):
            happening[number] = Episode(MISPLACED, slot.showing, [slot])
    for product_id, own in places.items():
        if product_id not in showing and (product_id in before or any(not slot.showing for slot in own)):
            happening[product_id] = Episode(OUT, product_id, own)
    for key, episode in happening.items():
        if key in before:
            before[key].slots = episode.slots
        yield key, before.get(key, episode)


def _tells_of(finding: Finding, episode: Episode) -> bool:
    if finding.kind != episode.kind or episode.found_after is not None:
        return False
    if finding.kind == OUT:
        return finding.product_id == episode.product_id
    return bool(best_ious(to_boxes(finding.boxes), as_boxes([episode.slots[0].box]))[0] > 0.3)


def _is_obstructed(boxes: Boxes, obstructions: Boxes) -> bool:
    return bool(covered_shares(boxes, obstructions).max() > _OBSTRUCTED_SHARE)
