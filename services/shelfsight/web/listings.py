"""Each company's catalogue as the page searches it. After a change, only the products that changed are read again."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from shelfsight.core.ports import BlobInfo, Blobs
from shelfsight.core.updates import read
from shelfsight.records.catalog import Catalog
from shelfsight.v1.records_pb2 import CatalogProduct

_THREADS = 16
_SETTLED_MS = 2000
"""S3 dates a file to the second, so one that is newer than this may change again and look the same."""

Row = tuple[str, str, str, str]


@dataclass
class _Listing:
    stamp: bytes | None = None
    content: bytes = b""
    settled: dict[BlobInfo, Row | None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Listings:
    def __init__(self, blobs: Blobs, catalog: Catalog) -> None:
        self._blobs = blobs
        self._catalog = catalog
        self._by_company: dict[str, _Listing] = {}

    def json(self, company: str) -> bytes:
        listing = self._by_company.setdefault(company, _Listing())
        with listing.lock:
            if (stamp := self._catalog.stamp(company)) != listing.stamp:
                self._refresh(company, listing)
                listing.stamp = stamp
            return listing.content

    def _refresh(self, company: str, listing: _Listing) -> None:
        files = list(self._blobs.describe(f"catalog/{company}"))
        changed = [file for file in files if file not in listing.settled]
        with ThreadPoolExecutor(_THREADS) as readers:
            rows = listing.settled | dict(zip(changed, readers.map(self._listed, changed), strict=True))
        # By the store's own clock, which may differ from this one.
        settled_ms = max((file.modified_ms for file in files), default=0) - _SETTLED_MS
        listing.settled = {file: rows[file] for file in files if file.modified_ms < settled_ms}
        listed = sorted(filter(None, map(rows.get, files)), key=lambda row: ((row[1] or row[0]).casefold(), row[0]))
        listing.content = json.dumps({"products": listed}).encode()

    def _listed(self, file: BlobInfo) -> Row | None:
        product = read(self._blobs, file.key, CatalogProduct)
        return None if product.delisted or product.merged_into else row_of(product)


def row_of(product: CatalogProduct) -> Row:
    return product.product_id, product.name, product.brand, product.category
