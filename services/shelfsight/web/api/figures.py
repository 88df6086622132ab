"""The store figures, for charts and for download."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response

from shelfsight.core.errors import InputError
from shelfsight.core.grants import Role, needs
from shelfsight.query.figures.files import as_csv, as_parquet
from shelfsight.v1.figures_pb2 import Figure, FigureQuery, FigureRow, Grouping
from shelfsight.web.backend import Services, Visible
from shelfsight.web.shapes import Json

router = APIRouter()

_GROUPS = ("store", "camera", "shelf", "category", "brand", "product_id", "product_name", "day", "hour")
_FIGURES = ("availability", "share_of_shelf", "compliance", "time_to_restock")


def _figure_query(visible: Visible, store: str = "", start: str = "", end: str = "", by: str = "") -> FigureQuery:
    """`by` is a list such as `store,day`."""
    try:
        groups = [Grouping.Value(f"GROUPING_{group.upper()}") for group in by.split(",") if group]
    except ValueError:
        raise InputError(by, "not something that figures can be grouped by") from None
    return FigureQuery(company=visible.company, store=store, start=start, end=end, group_by=groups)


Wanted = Annotated[FigureQuery, Depends(_figure_query)]


@router.get("/figures")
@needs(Role.READ)
def figures(backend: Services, visible: Visible, wanted: Wanted) -> Json:
    return {"rows": [_row_json(row) for row in backend.query.figures.rows(wanted, visible.stores)]}


@router.get("/figures.{suffix}")
@needs(Role.READ)
def download_figures(
    backend: Services, visible: Visible, wanted: Wanted, suffix: Literal["csv", "parquet"]
) -> Response:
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
