"""Planograms that give each position's coordinates. The origin is at the top left, and the unit is any."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from shelfsight.core.errors import InputError
from shelfsight.core.geometry import as_boxes
from shelfsight.core.names import tidied
from shelfsight.core.products import clean_product_id
from shelfsight.core.rows import Tilt, find_rows, levels_of
from shelfsight.records.sheets import BadRowsError
from shelfsight.v1.layout_pb2 import PlannedPosition, PlannedRow

_Id = Annotated[str, AfterValidator(clean_product_id)]
_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
_Length = Annotated[float, Field(gt=0, le=1e9)]
_SCALE_PX = 100
"""The usual pack's height, so that rows are found as in a photo, whatever the unit."""


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Product(_Entry):
    id: _Id
    name: str | None = None
    w: _Length
    h: _Length


class _Fixture(_Entry):
    id: _Id
    y: _Coordinate


class _Position(_Entry):
    productid: _Id
    fixtureid: _Id
    x: _Coordinate
    y: _Coordinate


class _Document(_Entry):
    products: list[_Product]
    fixtures: list[_Fixture]
    positions: list[_Position] = Field(min_length=1)


def read_azure_planogram(data: bytes, source: str, most_positions: int) -> list[PlannedRow]:
    """Fixtures at one height are one row. A pegboard is as many rows as it holds."""
    document = _parse(data, source)
    if len(document.positions) > most_positions:
        raise InputError(source, f"more than the limit of {most_positions:,} positions")
    if faults := list(_faults(document)):
        raise BadRowsError(source, faults)
    products, heights = {one.id: one for one in document.products}, {one.id: one.y for one in document.fixtures}
    scale = _SCALE_PX / np.median([products[one.productid].h for one in document.positions])
    shelves: dict[float, list[_Position]] = defaultdict(list)
    shelf_y = -np.inf
    for position in sorted(document.positions, key=lambda one: heights[one.fixtureid]):
        if (heights[position.fixtureid] - shelf_y) * scale > _SCALE_PX / 4:
            shelf_y = heights[position.fixtureid]
        shelves[shelf_y].append(position)
    rows = []
    for positions in shelves.values():
        own = [products[position.productid] for position in positions]
        boxes = as_boxes([(at.x, at.y, at.x + one.w, at.y + one.h) for at, one in zip(positions, own, strict=True)])
        for members in find_rows(boxes * scale, Tilt((0, 0))):
            planned = (
                PlannedPosition(product_id=own[member].id, name=tidied(own[member].name or ""), level=level)
                for member, level in zip(members, levels_of(boxes[members]).tolist(), strict=True)
            )
            rows.append(PlannedRow(positions=sorted(planned, key=lambda position: position.level)))
    return rows


def _parse(data: bytes, source: str) -> _Document:
    def in_one_case(entry: dict[str, Any]) -> dict[str, Any]:
        return {key.lower().replace("_", ""): value for key, value in entry.items()}

    try:
        return _Document.model_validate(json.loads(data, object_hook=in_one_case))
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            place = " ".join(f"entry {part + 1}," if isinstance(part, int) else part for part in fault["loc"])
            faults.append(f"{place or 'the file'}: {fault['msg'].removeprefix('Value error, ')}")
        raise BadRowsError(source, faults) from None
    except (ValueError, RecursionError) as error:
        raise InputError(source, f"not valid JSON ({error})") from None


def _faults(document: _Document) -> Iterator[str]:
    products, fixtures = Counter(one.id for one in document.products), Counter(one.id for one in document.fixtures)
    for kind, ids in (("products", products), ("fixtures", fixtures)):
        yield from (f"{kind}: the id {one} is used {count} times" for one, count in ids.items() if count > 1)
    for number, position in enumerate(document.positions, 1):
        if position.productid not in products:
            yield f"positions entry {number}: there is no product {position.productid}"
        if position.fixtureid not in fixtures:
            yield f"positions entry {number}: there is no fixture {position.fixtureid}"
