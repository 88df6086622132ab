"""`shelfsight figures`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfsight.app.listing import counted, print_rows, write_new_file
from shelfsight.app.options import AsJson, Company, Config, DataDir
from shelfsight.app.problems import tell
from shelfsight.app.querying import StoreName, queried
from shelfsight.core.errors import InputError
from shelfsight.core.names import DEFAULT_COMPANY

if TYPE_CHECKING:
    from shelfsight.v1.figures_pb2 import Figure, FigureRow

Only = Annotated[str, typer.Option(metavar="NAME", help="Only this one.")]


class By(StrEnum):
    STORE = "store"
    CAMERA = "camera"
    SHELF = "shelf"
    CATEGORY = "category"
    BRAND = "brand"
    PRODUCT = "product"
    DAY = "day"
    HOUR = "hour"


def figures(
    *,
    by: Annotated[list[By] | None, typer.Option(help="What to group by. May be repeated. By default, store.")] = None,
    start: Annotated[
        str, typer.Option("--from", metavar="TIME", help="Such as 2026-03-01, in each store's zone.")
    ] = "",
    end: Annotated[str, typer.Option("--to", metavar="TIME", help="A date includes that day.")] = "",
    store: StoreName = "",
    camera: Only = "",
    shelf: Only = "",
    category: Only = "",
    brand: Only = "",
    product: Annotated[str, typer.Option(metavar="ID", help="Only this one.")] = "",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a new .csv or .parquet file.")
    ] = None,
    as_json: AsJson = False,
    company: Company = DEFAULT_COMPANY,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Show availability, share of shelf, planogram compliance and time to restock."""
    from shelfsight.query.figures.files import as_csv, as_parquet, as_table, label_columns
    from shelfsight.v1.figures_pb2 import FigureQuery, Grouping

    group_by = [Grouping.Value(f"GROUPING_{one.name}") for one in by or [By.STORE]]
    writers = {".csv": as_csv, ".parquet": as_parquet}
    with queried(config, data_dir) as query:
        if out and out.suffix.lower() not in writers:
            raise InputError(out, "expected a name that ends in .csv or .parquet")
        asked = FigureQuery(company=company, store=store, camera=camera, shelf=shelf, group_by=group_by)
        asked.MergeFrom(FigureQuery(category=category, brand=brand, product_id=product, start=start, end=end))
        rows, labels = query.figures.rows(asked), label_columns(group_by)
        if out:
            write_new_file(out, writers[out.suffix.lower()](rows, group_by))
            tell(f"Wrote {counted(len(rows), 'row')} in {out}.")
        else:
            with_shares = bool(category or brand or product or {By.CATEGORY, By.BRAND, By.PRODUCT} & set(by or ()))
            shown = (
                as_table(rows, group_by).to_pylist()
                if as_json
                else (_for_people(row, labels, with_shares) for row in rows)
            )
            print_rows(shown, as_json=as_json, none="Nothing was seen of that in this period.")


def _for_people(row: "FigureRow", labels: list[str], with_shares: bool) -> dict[str, object]:
    def shown(figure: "Figure", pattern: str = "{:.1%}") -> str:
        return pattern.format(figure.value) if figure.HasField("value") else ""

    cells: dict[str, object] = {label: getattr(row, label) for label in labels} | {
        "availability": shown(row.availability)
    }
    if with_shares:
        cells |= {"share_of_shelf": shown(row.share_of_shelf), "by_width": shown(row.share_of_width)}
    return cells | {
        "compliance": shown(row.compliance),
        "time_to_restock": shown(row.time_to_restock, "{:.1f} h"),
        "offline": f"{row.availability.offline_hours:.1f} h",
    }
