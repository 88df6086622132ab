"""A catalogue's names, brands and categories as a spreadsheet."""

from collections.abc import Iterable

from shelfsight.core.products import product_key
from shelfsight.records.sheet_cells import write_csv
from shelfsight.records.sheets import BadRowsError, Columns, read_sheet
from shelfsight.v1.records_pb2 import CatalogProduct

ID_HEADINGS = (
    ("product id",),
    ("id",),
    ("sku", "barcode", "gtin", "ean", "upc", "product code", "item id", "item code", "article number"),
)
NAME_HEADINGS = (("name", "product name"), ("title", "product", "item name"), ("description", "product description"))
_COLUMNS: Columns = {
    "product_id": ID_HEADINGS,
    "name": NAME_HEADINGS,
    "brand": (("brand", "brand name"),),
    "category": (("category", "category name", "product category"),),
}
_LONGEST_TEXT = 500


def read_catalog_sheet(data: bytes, source: str) -> list[CatalogProduct]:
    """A product may be listed again, if it says nothing different."""
    products: dict[str, tuple[int, CatalogProduct]] = {}
    faults = []
    for row in read_sheet(data, source, _COLUMNS, "product_id"):
        try:
            product_id = row.product_id("product_id")
            details = {field: row.text(field) for field in _COLUMNS if field != "product_id"}
            if max(map(len, [product_id, *details.values()])) > _LONGEST_TEXT:
                raise ValueError(f"a cell is longer than the limit of {_LONGEST_TEXT} characters")
            first, known = products.setdefault(
                product_key(product_id), (row.number, CatalogProduct(product_id=product_id))
            )
            for field, text in details.items():
                if text and getattr(known, field) not in ("", text):
                    raise ValueError(f"{product_id} has another {field} in row {first}")
                setattr(known, field, text or getattr(known, field))
        except ValueError as error:
            faults.append(f"row {row.number}: {error}")
    if faults:
        raise BadRowsError(source, faults)
    return [product for _, product in products.values()]


def write_catalog_sheet(products: Iterable[CatalogProduct]) -> bytes:
    return write_csv(list(_COLUMNS), ([getattr(product, field) for field in _COLUMNS] for product in products))
