"""Runs realgram and tracking over a tape, and notes each stage's answer."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.messages import to_boxes
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.learning.series import Named, Tape
from shelfsight.realgram.stage import RealgramStage
from shelfsight.tracking.ranker import Rank
from shelfsight.tracking.stage import track_frame, track_labelling
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.state_pb2 import Tracks

SEARCH, REALGRAM, TRACKING, RANKER = "search alone", "with realgram", "with tracking", "with the ranker"


@dataclass(frozen=True)
class Outcome:
    """A frame as tracking left it, and the answer of each rung of the ladder."""

    path: Path
    event: Event
    answers: dict[str, Named]


def rehearse(tape: Tape, settings: RealgramSettings, rank_for: Callable[[Path], Rank | None]) -> Iterator[Outcome]:
    """Yields the frames whose truth is known, each as soon as it has been named."""
    realgram, memories = RealgramStage(SqliteState(), settings), defaultdict[str, Tracks](Tracks)
    for event in tape.events():
        # Through bytes, as in the stage. A message that is only ever edited never gives its memory back.
        memory = memories[event.camera] = Tracks.FromString(memories[event.camera].SerializeToString())
        if not event.HasField("frame"):
            track_labelling(memory, *realgram.handle(event))
            continue
        path, answers = Path(event.frame.source), {SEARCH: _shown(event.frame)}
        realgram.handle(event)
        answers[REALGRAM] = _shown(event.frame)
        track_frame(memory, event, rank := rank_for(path))
        answers[RANKER if rank else TRACKING] = _shown(event.frame)
        if path in tape.truth:
            yield Outcome(path, event, answers)


def outcomes_of(tape: Tape, settings: RealgramSettings, rank: Rank | None) -> list[Outcome]:
    """With a ranker, tracking without it is a rung too."""
    plain = list(rehearse(tape, settings, lambda _: None))
    if not rank:
        return plain
    ranked = rehearse(tape, settings, lambda _: rank)
    return [Outcome(new.path, new.event, old.answers | new.answers) for old, new in zip(plain, ranked, strict=True)]


def _shown(frame: Frame) -> Named:
    products = [facing.product for facing in frame.facings if facing.track_id or not facing.faint]
    return to_boxes(one.box for one in products), [one.product_id for one in products]
