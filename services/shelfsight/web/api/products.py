"""The catalogue: its list, and adding to it."""

from pathlib import PurePosixPath

from fastapi import APIRouter, Response
from pydantic import BaseModel

from shelfsight.core.errors import ConflictError
from shelfsight.core.grants import Role, needs
from shelfsight.core.products import checked_product_id
from shelfsight.records.catalog_sheets import read_catalog_sheet
from shelfsight.vision.photos import check_whole
from shelfsight.web.backend import Company, Services, Upload
from shelfsight.web.listings import row_of
from shelfsight.web.shapes import Json, Text

router = APIRouter()


class NewProduct(BaseModel):
    name: Text
    id: Text = ""
    brand: Text = ""
    category: Text = ""


@router.get("/products")
@needs(Role.READ)
def list_products(backend: Services, company: Company) -> Response:
    return Response(backend.listings.json(company), media_type="application/json")


@router.post("/products")
@needs(Role.LABEL)
def add_product(backend: Services, company: Company, new: NewProduct) -> Json:
    catalog, product_id = backend.library.catalog, checked_product_id(new.id or new.name)
    if (known := catalog.find(company, product_id)).revision:
        standing = (
            "delisted" if known.delisted else f"merged into {known.merged_into}" if known.merged_into else "there"
        )
        raise ConflictError(product_id, f"the catalogue has this id already, and the product is {standing}")
    catalog.set_details(company, product_id, new.model_dump(exclude={"id"}))
    return {"product": row_of(catalog.get(company, product_id))}


@router.post("/products/sheet")
@needs(Role.ADMIN, every_store=True)
def import_sheet(backend: Services, company: Company, sheet: Upload, file_name: str) -> Json:
    products = read_catalog_sheet(sheet, file_name)
    return {"rows": len(products), "changed": backend.library.catalog.import_details(company, products)}


@router.post("/products/pack-shot")
@needs(Role.ADMIN, every_store=True)
def add_pack_shot(backend: Services, company: Company, photo: Upload, file_name: str, product: str = "") -> Json:
    """Without `product`, the file's name is the product's id."""
    check_whole(photo, file_name)
    product_id = checked_product_id(product or PurePosixPath(file_name).stem)
    return {"product": row_of(backend.library.catalog.add_pack_shots(company, product_id, [photo]))}
