"""Sets what each rung said beside what is true. A facing that is missed or unknown is wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes, ious, pair_up, warped
from shelfsight.core.messages import facing_boxes
from shelfsight.core.products import product_key
from shelfsight.core.times import to_ms
from shelfsight.learning.rehearsal import Outcome
from shelfsight.learning.series import Named, Tape
from shelfsight.v1.events_pb2 import Frame

COPY = "copy the last labels"
_SAME_BOX_IOU = 0.5


@dataclass(frozen=True)
class Judged:
    """One frame. `basis` is the camera's last labelled frame whose labels had arrived.

    `said` has, by rung, the name given to each true facing: empty for unknown, and None where it drew no box.
    `beliefs` has the last rung's confidence in each facing that it found, and whether its first candidate was right.
    """

    path: Path
    frame: Frame
    truth: Named
    basis: Path | None
    said: dict[str, list[str | None]]
    beliefs: list[tuple[float, bool]]

    def right(self, rung: str) -> Array:
        return np.array([is_same(*pair) for pair in zip(self.said[rung], self.truth[1], strict=True)], bool)


def judge(tape: Tape, outcomes: Iterable[Outcome]) -> Iterator[Judged]:
    labelled: list[Outcome] = []
    for outcome in outcomes:
        frame, (boxes, names) = outcome.event.frame, tape.truth[outcome.path]
        due_ms = to_ms(frame.captured_at) - tape.label_delay_ms
        arrived = (one for one in reversed(labelled) if to_ms(one.event.frame.captured_at) < due_ms)
        basis = next((one for one in arrived if one.event.camera == outcome.event.camera), None)
        copied = moved(tape.labels[basis.path], basis.event.frame, frame) if basis else (as_boxes([]), [])
        said = {rung: names_at(boxes, answer) for rung, answer in ({COPY: copied} | outcome.answers).items()}
        found = [(frame.facings[at].product, names[true]) for true, at in pairs(boxes, facing_boxes(frame))]
        beliefs = [
            (one.confidence, is_same(one.candidates[0].product_id, name)) for one, name in found if one.candidates
        ]
        yield Judged(outcome.path, frame, (boxes, names), basis.path if basis else None, said, beliefs)
        if outcome.path in tape.labels:
            labelled.append(outcome)


def accuracy(judged: Sequence[Judged], rung: str) -> float:
    return float(np.concatenate([one.right(rung) for one in judged]).mean())


def is_same(said: str | None, true: str) -> bool:
    return bool(said) and product_key(said or "") == product_key(true)


def pairs(true_boxes: Boxes, boxes: Boxes) -> list[tuple[int, int]]:
    return pair_up(ious(true_boxes, boxes), _SAME_BOX_IOU)


def names_at(true_boxes: Boxes, answer: Named) -> list[str | None]:
    found = dict(pairs(true_boxes, answer[0]))
    return [answer[1][found[position]] if position in found else None for position in range(len(true_boxes))]


def moved(named: Named, source: Frame, target: Frame) -> Named:
    """Corrected for camera shift, so that copying labels is a fair rival."""
    there, here = (np.reshape(one.placement.to_view or np.eye(3), (3, 3)) for one in (source, target))
    return warped(named[0], np.linalg.inv(here) @ there), named[1]
