"""A catalogue as a folder on disk."""

import json
from pathlib import Path

from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.names import digest
from shelfsight.core.updates import read_bytes
from shelfsight.records.catalog_sheets import write_catalog_sheet
from shelfsight.v1.records_pb2 import CatalogProduct
from shelfsight.vision.photos import open_photo


def product_row(product: CatalogProduct) -> dict[str, object]:
    standing = "delisted" if product.delisted else product.merged_into and f"merged into {product.merged_into}"
    return {
        "product_id": product.product_id,
        "name": product.name,
        "brand": product.brand,
        "category": product.category,
        "standing": standing or "listed",
        "pack_shots": " ".join(key.rpartition("/")[2] for key in product.pack_shot_keys),
    }


def export_catalog(system: System, company: str, folder: Path, on_error: OnError) -> int:
    """Pack shots go under the product that they count as. Returns how many products there are."""
    catalog = system.library.catalog
    products = catalog.all(company)
    for product in products:
        owner = catalog.counts_as(company, product.product_id)
        if product.pack_shot_keys and ("/" in owner or owner.startswith(".") or len(owner.encode()) > 255):
            on_error(InputError(owner, "this id cannot be a folder's name, so its pack shots were not written"))
            continue
        for key in product.pack_shot_keys if owner else ():
            photo = read_bytes(system.blobs, key)
            with open_photo(photo, key) as image:
                suffix = {"JPEG": "jpg", "MPO": "jpg"}.get(str(image.format), str(image.format).lower())
            (folder / owner).mkdir(exist_ok=True)
            (folder / owner / f"{digest(photo)}.{suffix}").write_bytes(photo)
    (folder / "products.json").write_text(json.dumps([product_row(product) for product in products], indent=1))
    (folder / "products.csv").write_bytes(write_catalog_sheet(products))
    return len(products)
