"""One camera's frames as synthetic boxes and vectors, through the real search, realgram, tracking and query stages."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from synthetic_range import FACINGS_EACH, FAMILY, SHELF_PRODUCTS, Range

from shelfsight.app.losses import open_index, open_state
from shelfsight.app.models_in_use import adopt_models
from shelfsight.app.system import System
from shelfsight.core.messages import to_matrix
from shelfsight.core.names import Address
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock, to_ms
from shelfsight.query.stage import QueryStage
from shelfsight.realgram.stage import RealgramStage
from shelfsight.records.frames import FrameRef
from shelfsight.search.stage import SearchStage
from shelfsight.tracking.stage import TrackingStage
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.recognition_pb2 import Box
from shelfsight.v1.shelf_pb2 import QUALITY_OK

FRAMES_A_DAY = 48
_STRANGERS = 2
_EMPTIED_CHANCE, _REFILLED_CHANCE = 0.003, 0.15
"""Of a product, in each frame."""
_HISTORY = ("history/intervals", "history/tallies", "history/hourly")
_RECORDS = (*_HISTORY, "results", "changes", "findings", "finding-events")


def watch(folder: Path, camera: Address, start_ms: int) -> dict[str, int]:
    """From `start_ms` until now. Returns the bytes that the first day added to each kind of record."""
    now_ms, goods, sizes = start_ms, Range(1000), {}
    system = System(Settings(data_dir=folder), lambda: now_ms)
    open_index(system, bundle := adopt_models(system))
    open_state(system)
    shots = goods.fronts[::FAMILY][_STRANGERS:SHELF_PRODUCTS]
    names = [f"{camera.name}-{number}" for number in range(len(shots))]
    system.space(bundle.embedder).replace(camera.company, [Batch(Kind.PACK_SHOT, "shots", names, shots)])
    stages = (
        SearchStage(system.space, system.library),
        RealgramStage(system.state, system.settings.realgram),
        TrackingStage(system.state, system.ranker),
        QueryStage(system.query),
    )
    for number, event in enumerate(_frames(goods, camera, start_ms)):
        if number == FRAMES_A_DAY:
            sizes = {kind: sum(file.size for file in system.blobs.describe(kind)) for kind in _RECORDS}
        now_ms = to_ms(event.frame.captured_at)
        event.bundle.CopyFrom(bundle)
        for stage in stages:
            (event,) = stage.handle(event)
    return sizes


def _frames(goods: Range, camera: Address, start_ms: int) -> Iterator[Event]:
    rng, is_empty = np.random.default_rng(1), np.zeros(SHELF_PRODUCTS, bool)
    products = np.arange(SHELF_PRODUCTS).repeat(FACINGS_EACH)
    vectors = goods.crops(FAMILY * products, rng)
    for at_ms in range(start_ms, system_clock(), DAY_MS // FRAMES_A_DAY):
        is_empty ^= rng.random(SHELF_PRODUCTS) < np.where(is_empty, _REFILLED_CHANCE, _EMPTIED_CHANCE)
        event = FrameRef(at_ms, camera, "0" * 12).event()
        frame = event.frame
        frame.width, frame.height, frame.store_open, frame.quality = 3840, 2160, True, QUALITY_OK
        frame.regions.add(shelf=str(camera))
        frame.placement.view_id, frame.placement.to_view[:] = "view", np.eye(3).ravel().tolist()
        for place, empty in enumerate(is_empty[products]):
            left, top = place % 30 * 126, place // 30 * 420
            box = Box(left=left, top=top, right=left + 120, bottom=top + 300)
            if empty:
                frame.gaps.append(box)
            else:
                frame.facings.add(product={"box": box, "score": 0.9})
        frame.vectors.CopyFrom(to_matrix(vectors[~is_empty[products]]))
        yield event
