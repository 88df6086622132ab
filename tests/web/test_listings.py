import json
import os

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.times import system_clock
from shelfsight.records.library import Library
from shelfsight.v1.records_pb2 import CatalogProduct
from shelfsight.web.listings import Listings


def test_a_change_is_listed_at_once_without_reading_the_other_products_again(tmp_path, monkeypatch):
    blobs = FolderBlobs(tmp_path, durable=False)
    library = Library(blobs, system_clock)
    library.catalog.import_details("acme", [CatalogProduct(product_id=f"p{number}") for number in range(30)])
    for path in (tmp_path / "catalog/acme").iterdir():
        os.utime(path, (0, 0))
    library.catalog.set_details("acme", "p0", {"name": "Tea"})
    listings = Listings(blobs, library.catalog)
    listings.json("acme")

    library.catalog.set_details("acme", "p0", {"name": "Jam"})
    library.delist("acme", "p1")
    read, get = [], blobs.get
    monkeypatch.setattr(blobs, "get", lambda key: read.append(key) or get(key))
    products = json.loads(listings.json("acme"))["products"]

    assert (len(products), products[0]) == (29, ["p0", "Jam", "", ""])
    assert sum(key.startswith("catalog/") for key in read) == 2
