"""The store figures, for charts and for download."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from shelfsight.core.errors import InputError
from shelfsight.core.grants import Role, needs
from shelfsight.query.figures.files import as_csv, as_parquet
from shelfsight.v1.figures_pb2 import Figure, FigureQuery, FigureRow, Grouping
from shelfsight.web.backend import Services, Visible
from shelfsight.web.shapes import Json

router = APIRouter()

_GROUPS = ("store", "camera", "shelf", "category", "brand", "product_id", "product_name", "day", "hour")
_FIGURES = ("availability", "share_of_shelf", "compliance", "time_to_restock")


def _figure_query(visible: Visible, store: str = "", start: str = "", end: str = "") -> FigureQuery:
    return FigureQuery(company=visible.company, store=store, start=start, end=end)


def _grouping(by: str) -> list[Grouping.ValueType]:
    """From a list such as `store,day`."""
    try:
        return [Grouping.Value(f"GROUPING_{group.upper()}") for group in by.split(",") if group]
    except ValueError:
        raise InputError(by, "not something that figures can be grouped by") from None


Wanted = Annotated[FigureQuery, Depends(_figure_query)]


@router.get("/figures")
@needs(Role.READ)
def figures(backend: Services, visible: Visible, wanted: Wanted, by: Annotated[str, Query(max_length=60)] = "") -> Json:
    """A table for each grouping in `by`, which are set apart by semicolons."""
    tables = backend.query.figures.tables(wanted, [_grouping(one) for one in by.split(";")], visible.stores)
    return {"tables": [[_row_json(row) for row in rows] for rows in tables]}


@router.get("/figures.{suffix}")
@needs(Role.READ)
def download_figures(
    backend: Services, visible: Visible, wanted: Wanted, suffix: Literal["csv", "parquet"], by: str = ""
) -> Response:
    wanted.group_by.extend(_grouping(by))
    content = (as_csv if suffix == "csv" else as_parquet)(
        backend.query.figures.rows(wanted, visible.stores), wanted.group_by
    )
    headers = {"Content-Disposition": f'attachment; filename="figures.{suffix}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _row_json(row: FigureRow) -> Json:
    groups = {name: value for name in _GROUPS if (value := getattr(row, name))}
    return groups | {name: _figure_json(getattr(row, name)) for name in _FIGURES}


def _figure_json(figure: Figure) -> Json:
    value = figure.value if figure.HasField("value") else None
    return {"value": value, "numerator": figure.numerator, "denominator": figure.denominator}
