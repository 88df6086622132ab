"""Findings and differences in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

from shelfsight.v1 import layout_pb2
from shelfsight.v1.findings_pb2 import FindingKind, Resolution
from shelfsight.v1.layout_pb2 import Layout, Position

NameOf: TypeAlias = Callable[[str], str]
"""What staff call the product with an id."""


def kind_name(kind: FindingKind.ValueType) -> str:
    return FindingKind.Name(kind).removeprefix("FINDING_KIND_").lower().replace("_", " ")


def resolution_name(resolution: Resolution.ValueType) -> str:
    return Resolution.Name(resolution).removeprefix("RESOLUTION_").lower().replace("_", " ") if resolution else "open"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def numbered(layout: Layout) -> Iterator[tuple[int, int, Position]]:
    """Each position with its row, from the top, and its number on its level, from the left. Both count from 1."""
    for row_number, row in enumerate(layout.rows, 1):
        for _, level in groupby(row.positions, key=lambda position: position.level):
            yield from ((row_number, number, position) for number, position in enumerate(level, 1))


class Whereabouts:
    """Says where positions are. They must be the layout's own, and not copies."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def of(self, positions: Iterable[Position]) -> str:
        return "; ".join(place for place, _ in self.stretches(positions, lambda _: "")).capitalize()

    def stretches(
        self, positions: Iterable[Position], describe: Callable[[Position], str]
    ) -> Iterator[tuple[str, str]]:
        """Each run of neighbours that are described alike: where it is, and the description."""
        ordered = sorted(self._places[key] for key in set(map(id, positions)) if key in self._places)
        described = (
            ((row, position.level, describe(position), index - count), number)
            for count, (index, row, number, position) in enumerate(ordered)
        )
        for (row, level, text, _), run in groupby(described, key=lambda one: one[0]):
            first, *rest = (number for _, number in run)
            span = f"positions {first}-{rest[-1]}" if rest else f"position {first}"
            yield f"row {row}, {f'layer {level + 1}, ' if level else ''}{span}", text

    @cached_property
    def _places(self) -> dict[int, tuple[int, int, int, Position]]:
        # Protobuf gives one object for a message for as long as anything holds it.
        return {id(place[-1]): (index, *place) for index, place in enumerate(numbered(self._layout))}


def differences(layout: Layout, positions: Sequence[Position], name_of: NameOf) -> list[str]:
    """A line for each stretch of positions that differ from the planogram in one way."""
    stretches = Whereabouts(layout).stretches(positions, lambda position: _difference(position, name_of))
    return [f"{place.capitalize()}: {text}" for place, text in stretches]


def _difference(position: Position, name_of: NameOf) -> str:
    there, planned = name_of(position.product_id), name_of(position.expected_product_id)
    return {
        layout_pb2.STANDING_EMPTY: f"gap where {planned} belongs",
        layout_pb2.STANDING_MISSING: f"no room is left for {planned}",
        layout_pb2.STANDING_WRONG: f"{there} where {planned} belongs",
        layout_pb2.STANDING_UNKNOWN: f"an unknown pack where {planned} belongs",
        layout_pb2.STANDING_EXTRA: f"an extra {there}",
    }[position.standing]
