"""Planograms as files: a simple table, or the JSON that Azure's retired shelf service took."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from shelfsight.core.errors import InputError
from shelfsight.core.names import tidied
from shelfsight.core.products import product_key
from shelfsight.records.azure_planograms import read_azure_planogram
from shelfsight.records.catalog_sheets import ID_HEADINGS, NAME_HEADINGS
from shelfsight.records.sheet_cells import write_csv
from shelfsight.records.sheets import BadRowsError, Columns, check_size, read_sheet
from shelfsight.v1.layout_pb2 import PlannedPosition, PlannedRow, Planogram

MOST_POSITIONS = 5000
_COLUMNS: Columns = {
    "row": (("row", "row number"), ("shelf", "shelf number")),
    "layer": (("layer",),),
    "position": (("position", "position number", "pos"),),
    "product_id": ID_HEADINGS,
    "name": NAME_HEADINGS,
    "facings": (("facings", "facing", "facings wide"),),
}


def read_planogram(data: bytes, source: str) -> Planogram:
    """Its products are as the file spells them."""
    check_size(data, source)
    start = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    is_json = start == b"{" or source.lower().endswith(".json")
    rows = read_azure_planogram(data, source, MOST_POSITIONS) if is_json else _read_table(data, source)
    return Planogram(rows=rows, source=source.encode(errors="replace").decode())


def write_planogram(planogram: Planogram) -> bytes:
    lines = []
    for row_number, row in enumerate(planogram.rows, 1):
        for level, positions in groupby(row.positions, key=lambda position: position.level):
            number = 1
            for (product_id, name), run in groupby(positions, key=lambda one: (one.product_id, one.name)):
                facings = len(list(run))
                lines.append([row_number, level + 1, number, product_id, name, facings])
                number += facings
    return write_csv(list(_COLUMNS), lines)


def match_products(planogram: Planogram, catalog: Iterable[tuple[str, str]]) -> list[str]:
    """Respells its products as the catalogue's ids and names have them: by id, then by name. Returns those it lacks."""
    by_id, by_name = {}, defaultdict(set)
    for product_id, name in catalog:
        by_id[product_key(product_id)] = product_id
        by_name[name.casefold()].add(product_id)
        by_name[product_id.casefold()].add(product_id)
    unmatched, faults = [], []
    for position in (position for row in planogram.rows for position in row.positions):
        namesakes = sorted(by_name[tidied(position.name or position.product_id).casefold()])
        if product_key(position.product_id) in by_id:
            position.product_id = by_id[product_key(position.product_id)]
        elif len(namesakes) == 1:
            position.product_id = namesakes[0]
        elif namesakes:
            faults.append(f"{position.name or position.product_id} could be {' or '.join(namesakes[:3])}; give its id")
        else:
            unmatched.append(position.name or position.product_id)
    if faults:
        raise BadRowsError(planogram.source, list(dict.fromkeys(faults)))
    return list(dict.fromkeys(unmatched))


def _read_table(data: bytes, source: str) -> list[PlannedRow]:
    """Without a column of positions, a row's products stand in the file's order."""
    runs: dict[tuple[int, int, int], tuple[PlannedPosition, int, int]] = {}
    faults = []
    for line in read_sheet(data, source, _COLUMNS, "row"):
        try:
            name = line.text("name")
            product_id = line.product_id("product_id") if line.text("product_id") or not name else name
            row, layer = line.count("row", 200), line.count("layer", 50, usual=1)
            number = line.count("position", 100_000) if "position" in line.cells else line.number
            if (row, layer, number) in runs:
                raise ValueError(f"its position is already taken, by row {runs[row, layer, number][2]} of the file")
            position = PlannedPosition(product_id=product_id, name=name, level=layer - 1)
            runs[row, layer, number] = position, line.count("facings", 200, usual=1), line.number
        except ValueError as error:
            faults.append(f"row {line.number}: {error}")
    if faults:
        raise BadRowsError(source, faults)
    if sum(facings for _, facings, _ in runs.values()) > MOST_POSITIONS:
        raise InputError(source, f"more than the limit of {MOST_POSITIONS:,} positions")
    return [
        PlannedRow(positions=[runs[key][0] for key in keys for _ in range(runs[key][1])])
        for _, keys in groupby(sorted(runs), key=lambda key: key[0])
    ]
