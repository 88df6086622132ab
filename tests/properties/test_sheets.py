"""Catalogues and planograms read the same however they are saved, and damage gives a message."""

import csv
import io
import json
import zipfile
from contextlib import suppress

import openpyxl
from drawn import altered, damaged, product_ids, seeded, texts
from hypothesis import given
from hypothesis import strategies as st

from shelfsight.core.errors import InputError
from shelfsight.records.catalog_sheets import read_catalog_sheet, write_catalog_sheet
from shelfsight.records.planogram_files import read_planogram, write_planogram
from shelfsight.v1.layout_pb2 import PlannedPosition, PlannedRow, Planogram
from shelfsight.v1.records_pb2 import CatalogProduct

details = st.just("") | texts.filter(lambda text: not text.startswith("'"))
products = st.builds(CatalogProduct, product_id=product_ids, name=details, brand=details, category=details)
catalogues = st.lists(products, min_size=1, max_size=4, unique_by=lambda product: product.product_id)
runs = st.tuples(product_ids, st.integers(1, 3))
shelves = st.lists(st.lists(runs, min_size=1, max_size=4), min_size=1, max_size=3)
"""Rows of products, each with its facings."""


@st.composite
def saved(draw, header, rows):
    """With its columns in any order, under a title or not, as a workbook or as text with any separator."""
    order, spell = draw(st.permutations(range(len(header)))), draw(st.sampled_from([str, str.upper, str.title]))
    table = [["Export of Monday"], []] * draw(st.booleans())
    table += [[row[column] for column in order] for row in [list(map(spell, header)), *rows]]
    table += [[""] * len(header)] * draw(st.integers(0, 2))
    if separator := draw(st.sampled_from([",", ";", "\t", "|", None])):
        text, quoting = io.StringIO(), draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
        ending = draw(st.sampled_from(["\n", "\r\n"]))
        csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(table)
        return text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))
    return workbook(table)


def workbook(table):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(file)
    return file.getvalue()


def undated(content):
    """A workbook without the time at which it was saved, so that it is the same bytes in every run."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            if not name.startswith(("docProps", "xl/theme")):
                new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def rows_of(shelf):
    return [
        PlannedRow(positions=[PlannedPosition(product_id=name) for name, facings in row for _ in range(facings)])
        for row in shelf
    ]


def azure(shelf, unit):
    positions = [
        {"productId": position.product_id, "fixtureId": f"f{number}", "x": place * unit, "y": 3 * number * unit}
        for number, row in enumerate(rows_of(shelf))
        for place, position in enumerate(row.positions)
    ]
    return {
        "products": [
            {"id": name, "w": unit, "h": 2 * unit} for name in sorted({one["productId"] for one in positions})
        ],
        "fixtures": [{"id": f"f{number}", "y": (3 * number + 2) * unit} for number in range(len(shelf))],
        "positions": positions,
    }


@seeded
@given(catalogues, st.data())
def test_a_catalogue_reads_the_same_however_it_is_saved(catalogue, data):
    rows = [[one.product_id, one.name, one.brand, one.category] for one in catalogue]

    assert read_catalog_sheet(data.draw(saved(["sku", "product name", "brand", "category"], rows)), "a") == catalogue
    assert read_catalog_sheet(write_catalog_sheet(catalogue), "a") == catalogue


@seeded
@given(shelves, st.data())
def test_a_planogram_reads_the_same_however_it_is_saved_or_sorted(shelf, data):
    lines = [[number, 10 * place, *run] for number, row in enumerate(shelf, 1) for place, run in enumerate(row, 1)]
    content = data.draw(saved(["shelf", "position", "product id", "facings"], data.draw(st.permutations(lines))))

    assert list(read_planogram(content, "a").rows) == rows_of(shelf)
    assert list(read_planogram(write_planogram(Planogram(rows=rows_of(shelf))), "a").rows) == rows_of(shelf)


@seeded
@given(shelves, st.sampled_from([0.001, 0.3, 1, 25.4, 1000]), st.data())
def test_coordinates_give_the_same_rows_in_any_unit_and_order(shelf, unit, data):
    document = {name: data.draw(st.permutations(entries)) for name, entries in azure(shelf, unit).items()}

    assert list(read_planogram(json.dumps(document).encode(), "a.json").rows) == rows_of(shelf)


TABLE = [["row", "product id", "name", "facings"], [1, "0044", "Tea, green", 2], [2, "b", "Чай", 1]]
AZURE = azure([[("a", 2), ("b", 1)], [("c", 1)]], 10)
harmed = st.one_of(
    damaged('row,product id,name,facings\n1,0044,"Tea, green",2\n2,b,Чай,1\n'.encode()),
    st.deferred(lambda: damaged(undated(workbook(TABLE)))),
    damaged(json.dumps(AZURE).encode()),
    altered(AZURE).map(lambda document: json.dumps(document).encode()),
)


@seeded
@given(st.lists(harmed, min_size=4, max_size=4))
def test_damage_gives_a_message_or_products_that_have_ids(contents):
    for content in contents:
        with suppress(InputError):
            assert all(product.product_id.strip() for product in read_catalog_sheet(content, "a"))
        with suppress(InputError):
            rows = read_planogram(content, "a").rows
            assert rows
            assert all(row.positions and all(one.product_id.strip() for one in row.positions) for row in rows)
