"""Decoding, detect, embed and search on steady cameras, with and without reuse: their time and their accuracy."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measures import compare, naming_figures
from steady import SteadyFrame, SteadyShelf

from shelfsight.adapters.local_inference import workers
from shelfsight.app.gallery import embed_gallery
from shelfsight.app.models_in_use import adopt_models
from shelfsight.app.system import System
from shelfsight.core.errors import raise_error
from shelfsight.core.geometry import ious
from shelfsight.core.messages import facing_boxes, recognition_of, to_rows
from shelfsight.core.settings import Settings
from shelfsight.core.settings.recognition import ModelSettings
from shelfsight.core.times import HOUR_MS, to_timestamp
from shelfsight.detect.detector import DEFAULT_MIN_SCORE
from shelfsight.search.stage import SearchStage
from shelfsight.simulator.views import save_pack_shots
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.shelf_pb2 import QUALITY_OK
from shelfsight.vision.stored_photos import StoredPhotos

FULL_PASS_EVERY = ModelSettings().full_pass_every
_COMPANY = "default"


class Cameras:
    """The three stages, on a data folder with the shelf's catalogue. Every write is flushed to disk."""

    def __init__(self, shelf: SteadyShelf, folder: Path, full_pass_every: int = FULL_PASS_EVERY) -> None:
        self._system = system = System(Settings(data_dir=folder, models=ModelSettings(full_pass_every=full_pass_every)))
        self._bundle = bundle = adopt_models(system)
        save_pack_shots(shelf.products, catalog := folder / "catalog")
        shots = embed_gallery(system.detector(bundle), system.embedder(bundle.embedder), [catalog], [], 2, raise_error)
        system.space(bundle.embedder).replace(_COMPANY, shots)
        photos = StoredPhotos(system.blobs, kept=2 * workers())
        self._stages = (
            system.detect_stage(photos),
            system.embed_stage(photos),
            SearchStage(system.space, system.library),
        )

    def watch(self, cameras: dict[str, Sequence[SteadyFrame]]) -> tuple[list[list[Frame]], float]:
        """What each camera's frames came to, and the seconds for a frame. Each camera has a thread."""
        events = [[self._stored(name, *one) for one in enumerate(frames)] for name, frames in cameras.items()]
        start = time.perf_counter()
        with ThreadPoolExecutor(len(events)) as pool:
            seen = list(pool.map(lambda own: [self._handled(event) for event in own], events))
        return seen, (time.perf_counter() - start) / sum(map(len, seen))

    def _stored(self, name: str, number: int, frame: SteadyFrame) -> Event:
        camera = f"{_COMPANY}/leeds/{name}"
        self._system.blobs.put(key := f"frames/{camera}/{number}", frame.jpeg)
        body = Frame(id=key, photo_key=key, quality=QUALITY_OK, captured_at=to_timestamp((number + 1) * HOUR_MS))
        body.regions.add(shelf=camera)
        return Event(company=_COMPANY, camera=camera, bundle=self._bundle, frame=body)

    def _handled(self, event: Event) -> Frame:
        for stage in self._stages:
            (event,) = stage.handle(event)
        return event.frame


def reuse_accuracy() -> Iterator[tuple[str, dict[str, float]]]:
    """Over one whole period between full passes. Every fourth frame is scored."""
    for seed, size in ((900_021, (3840, 2160)), (900_022, (1920, 1080))):
        shelf = SteadyShelf(seed, size, facings=150)
        frames = list(islice(shelf.frames(seed), FULL_PASS_EVERY))
        with TemporaryDirectory() as first, TemporaryDirectory() as second:
            (reused,), _ = Cameras(shelf, Path(first)).watch({"a": frames})
            (afresh,), _ = Cameras(shelf, Path(second), full_pass_every=1).watch({"a": frames[3::4]})
        yield f"steady {size[1]}p, afresh", _figures(afresh, frames[3::4])
        yield f"steady {size[1]}p, reused", _figures(reused[3::4], frames[3::4]) | _swaps(reused, frames)


def _figures(seen: Sequence[Frame], truths: Sequence[SteadyFrame]) -> dict[str, float]:
    products = ([one for one in recognition_of(frame).products if one.score >= DEFAULT_MIN_SCORE] for frame in seen)
    outcome = compare((found, truth.boxes, truth.product_ids) for found, truth in zip(products, truths, strict=True))
    precision = sum(name is not None for _, name in outcome.matches) / len(outcome.matches)
    return naming_figures(outcome) | {"precision": precision, "gaps": sum(len(frame.gaps) for frame in seen)}


def _swaps(seen: Sequence[Frame], truths: Sequence[SteadyFrame]) -> dict[str, float]:
    """A swap is overlooked if its facing kept the vector of the frame before."""
    overlooked = 0
    for before, now, truth in zip(seen, seen[1:], truths[1:], strict=False):
        boxes = truth.boxes[truth.swapped]
        old, new = (to_rows(one.vectors)[ious(boxes, facing_boxes(one)).argmax(1)] for one in (before, now))
        overlooked += int((old == new).all(1).sum())
    reused = float(np.mean([frame.reused_vectors / len(frame.facings) for frame in seen]))
    return {"reused": reused, "swaps": int(sum(truth.swapped.sum() for truth in truths)), "overlooked": overlooked}
