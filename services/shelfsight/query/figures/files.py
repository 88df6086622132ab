"""Figures as flat tables, for spreadsheets and warehouses."""

from collections.abc import Sequence

import pyarrow as pa

from shelfsight.query.figures.report import columns_of
from shelfsight.query.parquet import to_parquet
from shelfsight.records.sheet_cells import write_csv
from shelfsight.v1.figures_pb2 import FigureRow, Grouping

FIGURES = ("availability", "share_of_shelf", "share_of_width", "compliance", "time_to_restock")
_PARTS = ("numerator", "denominator", "hidden", "unknown")


def label_columns(group_by: Sequence[Grouping.ValueType]) -> list[str]:
    columns = columns_of(group_by)
    return columns + ["product_name"] * ("product_id" in columns)


def as_table(rows: Sequence[FigureRow], group_by: Sequence[Grouping.ValueType]) -> pa.Table:
    columns = {name: pa.array([getattr(row, name) for row in rows], pa.string()) for name in label_columns(group_by)}
    for name in FIGURES:
        figures = [getattr(row, name) for row in rows]
        columns[name] = pa.array([one.value if one.HasField("value") else None for one in figures], pa.float64())
        columns |= {
            f"{name}_{part}": pa.array([getattr(one, part) for one in figures], pa.float64()) for part in _PARTS
        }
    return pa.table(
        columns | {"offline_hours": pa.array([row.availability.offline_hours for row in rows], pa.float64())}
    )


def as_csv(rows: Sequence[FigureRow], group_by: Sequence[Grouping.ValueType]) -> bytes:
    table = as_table(rows, group_by)
    lines = ([round(one, 6) if isinstance(one, float) else one for one in row.values()] for row in table.to_pylist())
    return write_csv(table.column_names, lines)


def as_parquet(rows: Sequence[FigureRow], group_by: Sequence[Grouping.ValueType]) -> bytes:
    return to_parquet(as_table(rows, group_by))
