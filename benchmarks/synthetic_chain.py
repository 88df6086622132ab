"""A chain's data folder with 30 days of history, made from one camera's day.

That camera's frames are synthetic boxes and vectors, which go through the real search, realgram, tracking and query
stages. What those store is then copied to every other shelf and day. Stores share their history files as hard links.
"""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from synthetic_range import FACINGS_EACH, SHELF_PRODUCTS, Range

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.app.losses import open_index, open_state
from shelfsight.app.models_in_use import adopt_models
from shelfsight.app.system import System
from shelfsight.core.messages import to_matrix
from shelfsight.core.names import Address
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.core.updates import read, read_bytes
from shelfsight.query.history import date_of
from shelfsight.query.parquet import from_parquet, to_parquet
from shelfsight.query.stage import QueryStage
from shelfsight.realgram.stage import RealgramStage
from shelfsight.records.frames import FrameRef
from shelfsight.records.library import Library
from shelfsight.search.stage import SearchStage
from shelfsight.tracking.stage import TrackingStage
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.recognition_pb2 import Box
from shelfsight.v1.records_pb2 import CatalogProduct, Store
from shelfsight.v1.review_pb2 import Review
from shelfsight.v1.shelf_pb2 import QUALITY_OK

DAYS, FRAMES_A_DAY = 30, 48
STORES, CAMERAS = [f"store{number:02}" for number in range(20)], [f"cam{number:03}" for number in range(100)]
_FIRST = Address("default", STORES[0], CAMERAS[0])
_STRANGERS = 2
_EMPTIED_CHANCE, _REFILLED_CHANCE = 0.003, 0.15
"""Of a product, in each frame."""


class Chain:
    def __init__(self, folder: Path) -> None:
        self._today_ms = self._now_ms = system_clock() // DAY_MS * DAY_MS
        self._system = System(Settings(data_dir=folder), lambda: self._now_ms)
        self._records = folder / "records"
        self._blobs = FolderBlobs(self._records, durable=False)
        self._stores: list[str] = []

    def watch_one_camera(self) -> dict[str, int]:
        """From yesterday's start until now. Returns the bytes that yesterday added to each kind of record."""
        system, goods, added = self._system, Range(1000), {}
        open_index(system, bundle := adopt_models(system))
        open_state(system)
        for store in STORES:
            system.library.stores.describe(Store(id=f"default/{store}", time_zone="Europe/Berlin"))
        shots = goods.fronts[::5][_STRANGERS:SHELF_PRODUCTS]
        names = [f"{_FIRST.name}-{number}" for number in range(len(shots))]
        system.space(bundle.embedder).replace("default", [Batch(Kind.PACK_SHOT, "shots", names, shots)])
        stages = (
            SearchStage(system.space, system.library),
            RealgramStage(system.state, system.settings.realgram),
            TrackingStage(system.state, system.ranker),
            QueryStage(system.query),
        )
        before = self._sizes()
        for number, event in enumerate(self._frames(goods)):
            if number == FRAMES_A_DAY:
                added = {kind: size - before.get(kind, 0) for kind, size in self._sizes().items()}
            event.bundle.CopyFrom(bundle)
            for stage in stages:
                (event,) = stage.handle(event)
        return {kind: size for kind, size in added.items() if size}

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
                self._link(key, key.replace(_FIRST.store, store))

    def _frames(self, goods: Range) -> Iterator[Event]:
        rng, is_empty = np.random.default_rng(1), np.zeros(SHELF_PRODUCTS, bool)
        products = np.arange(SHELF_PRODUCTS).repeat(FACINGS_EACH)
        vectors = goods.crops(5 * products, rng)
        for at_ms in range(self._today_ms - DAY_MS, system_clock(), DAY_MS // FRAMES_A_DAY):
            self._now_ms = at_ms
            is_empty ^= rng.random(SHELF_PRODUCTS) < np.where(is_empty, _REFILLED_CHANCE, _EMPTIED_CHANCE)
            event = FrameRef(self._now_ms, _FIRST, "0" * 12).event()
            frame = event.frame
            frame.width, frame.height, frame.store_open, frame.quality = 3840, 2160, True, QUALITY_OK
            frame.regions.add(shelf=str(_FIRST))
            frame.placement.view_id, frame.placement.to_view[:] = "view", np.eye(3).ravel().tolist()
            for place, empty in enumerate(is_empty[products]):
                left, top = place % 30 * 126, place // 30 * 420
                box = Box(left=left, top=top, right=left + 120, bottom=top + 300)
                frame.gaps.append(box) if empty else frame.facings.add(product={"box": box, "score": 0.9})
            frame.vectors.CopyFrom(to_matrix(vectors[~is_empty[products]]))
            yield event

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

    def _sizes(self) -> dict[str, int]:
        kinds = [
            *(f"history/{one}" for one in ("intervals", "tallies", "hourly")),
            "results",
            "changes",
            "findings",
            "finding-events",
        ]
        return {kind: sum(file.size for file in self._blobs.describe(kind)) for kind in kinds}


def _renamed(table: pa.Table, camera: str) -> pa.Table:
    for name in ("shelf", "camera", "product_id"):
        table = table.set_column(
            table.column_names.index(name), name, pc.replace_substring(table[name], _FIRST.name, camera)
        )
    return table
