import io
import json
import re
from datetime import date
from pathlib import Path

import pytest
from openpyxl import Workbook

from shelfsight.core.errors import InputError
from shelfsight.core.settings import load_settings
from shelfsight.records.catalog_sheets import read_catalog_sheet, write_catalog_sheet
from shelfsight.records.planogram_files import match_products, read_planogram, write_planogram
from shelfsight.records.sheets import LARGEST_FILE_BYTES, BadRowsError
from shelfsight.v1.records_pb2 import CatalogProduct

DOCS = Path(__file__).parents[2] / "docs"
PRODUCTS = [
    CatalogProduct(product_id="007", name="Молоко 3,2%; 1 l", brand="Acme"),
    CatalogProduct(product_id="5000112637922", name="=1+1", brand="Lay's"),
]


def workbook(*rows, stray_cell=None):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["Notes for the reader"])
    sheet = book.create_sheet("Range")
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
        cell.data_type = "s"
    if stray_cell:
        sheet[stray_cell] = "x"
    book.save(file)
    return file.getvalue()


def rows_of(planogram):
    return [[(one.product_id, one.level) for one in row.positions] for row in planogram.rows]


def azure(**changes):
    sizes = {"tea": (4, 8), "flat": (4, 2), "jam": (3, 6)}
    places = [
        ("jam", "low", 5, 14),
        ("tea", "top", 0, 2),
        ("flat", "top", 0, 0),
        ("jam", "right", 20, 4),
        ("tea", "low", 0, 12),
    ]
    return {
        "width": 30,
        "height": 21,
        "products": [{"id": one, "name": one.title(), "w": w, "h": h} for one, (w, h) in sizes.items()],
        "fixtures": [
            {"id": one, "x": 0, "y": y, "w": 15, "h": 1} for one, y in (("low", 20), ("top", 10), ("right", 10.1))
        ],
        "positions": [
            {"id": n, "productId": p, "fixtureId": f, "x": x, "y": y} for n, (p, f, x, y) in enumerate(places)
        ],
    } | changes


@pytest.mark.parametrize(
    "data",
    [
        write_catalog_sheet(PRODUCTS),
        "\ufeffRange;;\r\n;;\r\n SKU ;PRODUCT NAME;Brand name\r\n"
        '007;"Молоко 3,2%; 1 l"; Acme\r\n;;\r\n5000112637922;=1+1;Lay\'s \r\nTotal;;'.encode(),
        "price\tname\tid\tbrand\n1,5\tМолоко 3,2%; 1 l\t007\tAcme\n"
        "2\t=1+1\t5000112637922\n2\t\t05000112637922\tLay's".encode(),
        workbook(
            ["Spring range"],
            [],
            ["Barcode", "Name", "Brand"],
            ["007", PRODUCTS[0].name, "Acme"],
            [5000112637922, "=1+1", "Lay's"],
        ),
    ],
    ids=["exported", "semicolons under a title", "tabs, and a product twice", "xlsx"],
)
def test_a_catalogue_reads_the_same_however_it_was_saved(data):
    assert read_catalog_sheet(data, "range") == PRODUCTS


def test_an_exported_name_is_never_a_formula():
    assert b"'=1+1" in write_catalog_sheet(PRODUCTS)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            b'id,name\n4.6E+12,Tea\n1,Jam\n,Oil\n1,Beans\n2,Salt, fine\n3,"Rice\n4,Oats\n',
            ["rounded", "", "no product id", "another name in row 3", "more cells", "never closed"],
        ),
        (
            workbook(["id", "name"], [44000031114, "Tea"], [date(2026, 3, 1), "Jam"], [1.5, "Oil"]),
            ["format the column as text"] * 3,
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_each_bad_row_is_reported(data, expected):
    with pytest.raises(BadRowsError) as raised:
        read_catalog_sheet(data, "range")

    wanted = [(f"row {number}:", cause) for number, cause in enumerate(expected, 2) if cause]
    assert len(raised.value.faults) == len(wanted)
    for fault, (place, cause) in zip(raised.value.faults, wanted, strict=True):
        assert fault.startswith(place)
        assert cause in fault


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header row"),
        (b"<html>Not found</html>", "no header row"),
        (b"id,name\n", "no rows"),
        (b"sku,ean,name\n1,2,Tea", "'sku' and 'ean' could each be"),
        ("id,name\n1,Café".encode("cp1252"), "not UTF-8"),
        (workbook(["id"], ["1"])[:900], "not a workbook"),
        (workbook(["id"], ["1"], stray_cell="XFD99999"), "reaches to XFD99999"),
        (bytes(LARGEST_FILE_BYTES + 1), "larger than the limit"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_used_names_its_cause(data, cause):
    with pytest.raises(InputError, match=f"range: .*{cause}"):
        read_catalog_sheet(data, "range")


def test_a_real_product_list(real_data):
    products = read_catalog_sheet((real_data / "snacks-catalog.csv").read_bytes(), "snacks")

    assert (len(products), products[0].product_id, products[0].brand) == (83, "198643", "Estrella")


def test_a_planogram_reads_the_same_from_every_format():
    camel = json.dumps(azure())
    pascal = json.dumps(json.loads(camel, object_hook=lambda one: {key[0].upper() + key[1:]: one[key] for key in one}))
    table = "Bay 4\nShelf;Layer;Position;Product ID;Facings\n2;;2;jam;1,0\n2;;1;tea;\n"
    table += "1;2;1;flat;1\n1;1;1;tea;1\n1;1;2;jam;1"
    exported = write_planogram(read_planogram(camel.encode(), "plan"))

    for data in (camel.encode(), pascal.encode("utf-8-sig"), table.encode(), exported):
        assert rows_of(read_planogram(data, "plan")) == [
            [("tea", 0), ("jam", 0), ("flat", 1)],
            [("tea", 0), ("jam", 0)],
        ]


@pytest.mark.parametrize(
    ("data", "faults"),
    [
        (
            b"row,position,id,facings\n1,1,tea,2.5\ntop,1,tea,1\n1,2,tea,1\n1,2,jam,1\n1,3,,1",
            ["facings is '2.5'", "row is 'top'", "already taken", "no product id"],
        ),
        (json.dumps(azure(fixtures=azure()["fixtures"][:2])).encode(), ["entry 4: there is no fixture right"]),
        (json.dumps(azure(products=[{"id": "4.6E+12", "w": 0, "h": 1}])).encode(), ["rounded", "greater than 0"]),
    ],
    ids=range(3),
)
def test_each_fault_of_a_planogram_is_reported(data, faults):
    with pytest.raises(BadRowsError) as raised:
        read_planogram(data, "plan")

    assert [cause in fault for cause, fault in zip(faults, raised.value.faults, strict=True)] == [True] * len(faults)


def test_products_match_by_id_and_then_by_name():
    planogram = read_planogram(
        b"row,id,name,facings\n1,044000031114,Jam,1\n1,9,green TEA,2\n1,,Oil,1\n1,8,Rice,1", "plan"
    )
    catalog = [("0044000031114", "Crackers"), ("1", "Jam"), ("2", "Green tea"), ("Oil", "")]

    assert match_products(planogram, catalog) == ["Rice"]
    assert [one for one, _ in rows_of(planogram)[0]] == ["0044000031114", "2", "2", "Oil", "8"]
    with pytest.raises(BadRowsError, match="Rice could be 3 or 4"):
        match_products(planogram, [*catalog, ("3", "Rice"), ("4", "rice")])


def test_the_manuals_examples(tmp_path):
    def example(page, language):
        return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[0]

    (tmp_path / "settings.yaml").write_text(example("findings.md", "yaml"))

    assert load_settings(tmp_path / "settings.yaml").findings.webhooks["night-fill"].key == b"sixteen bytes or more"
    assert [len(row.positions) for row in read_planogram(example("planograms.md", "csv").encode(), "plan").rows] == [
        6,
        3,
    ]
