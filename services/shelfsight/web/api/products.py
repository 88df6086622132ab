"""The catalogue: its list, and adding to it."""

import json
from functools import lru_cache
from pathlib import PurePosixPath

from fastapi import APIRouter, Response
from pydantic import BaseModel

from shelfsight.core.errors import ConflictError
from shelfsight.core.products import checked_product_id
from shelfsight.records.catalog import Catalog
from shelfsight.records.catalog_sheets import read_catalog_sheet
from shelfsight.v1.records_pb2 import CatalogProduct
from shelfsight.vision.photos import check_whole
from shelfsight.web.backend import Company, Services, Upload
from shelfsight.web.shapes import Json, Text

router = APIRouter()


class NewProduct(BaseModel):
    name: Text
    id: Text = ""
    brand: Text = ""
    category: Text = ""


@router.get("/products")
def list_products(backend: Services, company: Company) -> Response:
    catalog = backend.library.catalog
    return Response(_listing(catalog, company, catalog.stamp(company)), media_type="application/json")


@router.post("/products")
def add_product(backend: Services, company: Company, new: NewProduct) -> Json:
    catalog, product_id = backend.library.catalog, checked_product_id(new.id or new.name)
    if (known := catalog.find(company, product_id)).revision:
        standing = (
            "delisted" if known.delisted else f"merged into {known.merged_into}" if known.merged_into else "there"
        )
        raise ConflictError(product_id, f"the catalogue has this id already, and the product is {standing}")
    catalog.set_details(company, product_id, new.model_dump(exclude={"id"}))
    return {"product": _row(catalog.get(company, product_id))}


@router.post("/products/sheet")
def import_sheet(backend: Services, company: Company, sheet: Upload, file_name: str) -> Json:
    products = read_catalog_sheet(sheet, file_name)
    return {"rows": len(products), "changed": backend.library.catalog.import_details(company, products)}


@router.post("/products/pack-shot")
def add_pack_shot(backend: Services, company: Company, photo: Upload, file_name: str, product: str = "") -> Json:
    """Without `product`, the file's name is the product's id."""
    check_whole(photo, file_name)
    product_id = checked_product_id(product or PurePosixPath(file_name).stem)
    return {"product": _row(backend.library.catalog.add_pack_shots(company, product_id, [photo]))}


@lru_cache(16)
def _listing(catalog: Catalog, company: str, stamp: bytes) -> bytes:
    """`stamp` changes with the catalogue, and is here for the cache."""
    rows = [_row(product) for product in catalog.all(company) if not (product.delisted or product.merged_into)]
    return json.dumps({"products": sorted(rows, key=lambda row: (row[1] or row[0]).casefold())}).encode()


def _row(product: CatalogProduct) -> tuple[str, str, str, str]:
    return product.product_id, product.name, product.brand, product.category
