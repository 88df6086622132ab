"""A shelf against its planogram: for people, for programs, and as marks on its photo."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from shelfsight.app.listing import counted
from shelfsight.app.problems import printable, tell
from shelfsight.core.recognition import Box, Recognition
from shelfsight.query.findings.wording import NameOf, differences, numbered
from shelfsight.query.structure.comparison import compare
from shelfsight.query.structure.layouts import layout_of_photo, positions_of
from shelfsight.records.planogram_files import match_products, read_planogram
from shelfsight.records.sheets import read_file
from shelfsight.v1 import layout_pb2
from shelfsight.v1.layout_pb2 import Layout, Position, Standing


class PhotoCheck:
    """For photos with no shelf history. `product_ids` are those that can be recognised."""

    def __init__(self, path: Path, product_ids: Collection[str]) -> None:
        self._planogram = read_planogram(read_file(path), str(path))
        for name in match_products(self._planogram, ((product_id, "") for product_id in product_ids)):
            tell(f"{name} is in the planogram, but has no pack shot or label.")
        self._names = {one.product_id: one.name for row in self._planogram.rows for one in row.positions}

    def compare(self, recognition: Recognition) -> "Comparison":
        sight, layout = layout_of_photo(recognition)
        return Comparison(compare(layout, self._planogram, sight), lambda one: self._names.get(one) or one)


@dataclass(frozen=True)
class Comparison:
    layout: Layout
    name_of: NameOf

    def print(self, console: Console) -> None:
        counts = _counts(self.layout)
        summary = f"Planogram: {counts['right']} of {counted(counts['judged'], 'position')} right"
        summary += f" ({counts['right'] / counts['judged']:.0%})" if counts["judged"] else ""
        unjudged = [f"{counts[key]} {key}" for key in ("hidden", "unknown") if counts[key]]
        console.print(Text("; ".join([summary, *unjudged]), "bold"), soft_wrap=True)
        listed = [one for one in positions_of(self.layout) if _differs(one) or _is_unknown(one)]
        for line in differences(self.layout, listed, self.name_of):
            console.print(Text(f"  {printable(line)}"), soft_wrap=True)

    def as_json(self) -> dict[str, Any]:
        counts, positions = _counts(self.layout), list(numbered(self.layout))
        return {
            "compliance": counts["right"] / counts["judged"] if counts["judged"] else None,
            **counts,
            "differences": [_as_json(*one) for one in positions if _differs(one[2])],
            "positions": [_as_json(*one) for one in positions],
        }

    def marks(self) -> list[tuple[Box, str]]:
        return [
            (_box(one), f"planned: {self.name_of(one.expected_product_id)}" if one.planned else "not planned")
            for one in positions_of(self.layout)
            if _differs(one) and one.HasField("box")
        ]


def _as_json(row: int, number: int, position: Position) -> dict[str, Any]:
    return {
        "row": row,
        "layer": position.level + 1,
        "position": number,
        "standing": "hidden" if position.hidden else Standing.Name(position.standing).removeprefix("STANDING_").lower(),
        "product_id": position.product_id or None,
        "expected_product_id": position.expected_product_id or None,
        "box": list(_box(position)) if position.HasField("box") else None,
    }


def _counts(layout: Layout) -> dict[str, int]:
    planned = [position for position in positions_of(layout) if position.planned]
    seen = [position.standing for position in planned if not position.hidden]
    unknown = seen.count(layout_pb2.STANDING_UNKNOWN)
    right = seen.count(layout_pb2.STANDING_RIGHT)
    return {"right": right, "judged": len(seen) - unknown, "hidden": len(planned) - len(seen), "unknown": unknown}


def _differs(position: Position) -> bool:
    is_off_plan = position.planned and position.standing not in (layout_pb2.STANDING_RIGHT, layout_pb2.STANDING_UNKNOWN)
    return not position.hidden and (is_off_plan or position.standing == layout_pb2.STANDING_EXTRA)


def _is_unknown(position: Position) -> bool:
    return position.planned and not position.hidden and position.standing == layout_pb2.STANDING_UNKNOWN


def _box(position: Position) -> Box:
    return position.box.left, position.box.top, position.box.right, position.box.bottom
