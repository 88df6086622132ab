"""A chain's data folder with 30 days of history, made from one camera's day.

What the stages stored for that camera is copied to every other shelf and day. Stores share their finished days' files
as hard links.
"""

import os
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from synthetic_camera import watch
from synthetic_range import SHELF_PRODUCTS

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.system import System
from shelfsight.core.names import Address
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.core.updates import read, read_bytes
from shelfsight.query.history import date_of
from shelfsight.query.parquet import from_parquet, to_parquet
from shelfsight.records.library import Library
from shelfsight.v1.records_pb2 import CatalogProduct, Store
from shelfsight.v1.review_pb2 import Review

DAYS = 30
STORES, CAMERAS = [f"store{number:02}" for number in range(20)], [f"cam{number:03}" for number in range(100)]
_FIRST = Address("default", STORES[0], CAMERAS[0])


class Chain:
    def __init__(self, folder: Path) -> None:
        self._today_ms = system_clock() // DAY_MS * DAY_MS
        self._system = System(Settings(data_dir=folder))
        self._folder = folder
        self._records = folder / "records"
        self._blobs = FolderBlobs(self._records, durable=False)
        self._stores: list[str] = []

    def watch_one_camera(self) -> dict[str, int]:
        """From yesterday's start until now. Returns the bytes that yesterday added to each kind of record."""
        for store in STORES:
            self._system.library.stores.describe(Store(id=f"default/{store}", time_zone="Europe/Berlin"))
        return watch(self._folder, _FIRST, self._today_ms - DAY_MS)

    def fill_first_store(self) -> None:
        """Its finished days are left for the product to merge."""
        self._fill_catalog()
        hourly = f"history/hourly/{_FIRST.store_id}/{{}}/{{}}.parquet"
        today, yesterday = (
            from_parquet(read_bytes(self._blobs, hourly.format(self._date(ago), _FIRST.name))) for ago in (0, 1)
        )
        findings = self._blobs.keys(f"findings/{_FIRST.store_id}/{self._date(1).replace('-', '')}")
        for camera in CAMERAS:
            self._blobs.put(hourly.format(self._date(0), camera), to_parquet(_renamed(today, camera)))
            day = _renamed(yesterday, camera)
            for ago in range(1, DAYS + 1):
                hours = pc.subtract(day["hour"], pa.scalar((ago - 1) * DAY_MS, pa.duration("ms")))
                self._blobs.put(hourly.format(self._date(ago), camera), to_parquet(day.set_column(2, "hour", hours)))
                self._blobs.put(f"history/merged/{_FIRST.store_id}/{self._date(ago)}.parquet", b"")
        for camera, ago, key in product(CAMERAS, range(1, DAYS + 1), findings):
            dated = key.replace(self._date(1).replace("-", ""), self._date(ago).replace("-", ""))
            self._link(key, f"{dated}{camera}")
        for ago in range(2, DAYS + 1):
            self._link(*(f"history/intervals/{_FIRST}/{self._date(one)}.parquet" for one in (1, ago)))

    def merge(self) -> None:
        self._system.query.totals.merge_finished_days(self._system.library.stores)

    def grow_to(self, stores: int) -> None:
        state, folders = self._system.state, ("history/hourly", "history/merged", "findings")
        review = read(state, f"reviews/{_FIRST}", Review)
        review.first_frame_ms = self._today_ms - DAYS * DAY_MS
        values = {folder: read_bytes(state, f"{folder}/{_FIRST}") for folder in ("shelves", "tracks")}
        values["reviews"] = review.SerializeToString()
        keys = [key for folder in folders for key in self._blobs.keys(f"{folder}/{_FIRST.store_id}")]
        for store in STORES[len(self._stores) : stores]:
            self._stores.append(store)
            for camera, (folder, value) in product(CAMERAS, values.items()):
                # Names are all of one length, so the messages stay well formed.
                own = value.replace(_FIRST.store.encode(), store.encode()).replace(
                    _FIRST.name.encode(), camera.encode()
                )
                stored = state.get(key := f"{folder}/default/{store}/{camera}")
                state.swap(key, own, stored.version if stored else None)
            for key in keys if store != _FIRST.store else ():
                self._copy(key, store)

    def _copy(self, key: str, store: str) -> None:
        """Today's totals are remembered by their content, so each store's must differ."""
        new_key = key.replace(_FIRST.store, store)
        if key.startswith(f"history/hourly/{_FIRST.store_id}/{self._date(0)}/"):
            totals = from_parquet(read_bytes(self._blobs, key))
            self._blobs.put(new_key, to_parquet(totals.replace_schema_metadata({"store": store})))
        else:
            self._link(key, new_key)

    def _fill_catalog(self) -> None:
        products = [
            CatalogProduct(product_id=f"{camera}-{number}", brand=f"Brand {number}", category=f"Category {camera}")
            for camera, number in product(CAMERAS, range(SHELF_PRODUCTS))
        ]
        Library(self._blobs, system_clock).catalog.import_details("default", products)

    def _date(self, days_ago: int) -> str:
        return date_of(self._today_ms - days_ago * DAY_MS)

    def _link(self, key: str, new_key: str) -> None:
        os.makedirs(os.path.dirname(new_path := f"{self._records}/{new_key}"), exist_ok=True)
        os.link(f"{self._records}/{key}", new_path)


def _renamed(table: pa.Table, camera: str) -> pa.Table:
    for name in ("shelf", "camera", "product_id"):
        table = table.set_column(
            table.column_names.index(name), name, pc.replace_substring(table[name], _FIRST.name, camera)
        )
    return table
