"""Recorded frames of which some have a known truth, and what search made of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from google.protobuf import proto

from shelfsight.core.arrays import Boxes
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.records_pb2 import Store
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.labels.dataset import LabelledPhoto

Named: TypeAlias = tuple[Boxes, Sequence[str]]
"""Boxes, and the product in each. An empty name is unknown."""


@dataclass(frozen=True)
class Series:
    """`frames` is a folder as `replay` reads it. With no `truth`, the labels are taken to be true."""

    frames: Path
    shots: Sequence[PackShot]
    labelled: Sequence[LabelledPhoto]
    label_delay_ms: int = 0
    truth: Mapping[Path, Named] | None = None
    stores: Sequence[Store] = ()


@dataclass(frozen=True)
class Tape:
    """A series as it left search. The stages after that can be run on it many times, without the networks.

    `labels` and `truth` are by frame. The events are in a file, as each frame's are about half a megabyte.
    """

    file: Path
    labels: Mapping[Path, Named]
    truth: Mapping[Path, Named]
    label_delay_ms: int

    def events(self) -> Iterator[Event]:
        with self.file.open("rb") as stream:
            while (event := proto.parse_length_prefixed(Event, stream)) is not None:  # type: ignore[arg-type]
                yield event
