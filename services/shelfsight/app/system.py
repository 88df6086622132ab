"""Chooses an adapter for each port. A server's client is imported only if the settings name that server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from shelfsight.adapters.byte_product import byte_product
from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.local_inference import load_model, workers
from shelfsight.adapters.memory_bus import MemoryBus
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.app.photo_reader import PhotoReader
from shelfsight.core.ports import Blobs, Bus, Inference, VectorIndex, WatchableState
from shelfsight.core.settings import Settings
from shelfsight.core.settings.servers import S3Settings
from shelfsight.core.times import Clock, system_clock
from shelfsight.detect.detector import Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.detect.reuse import ScanCache
from shelfsight.detect.stage import DetectStage
from shelfsight.embed.embedder import Embedder
from shelfsight.embed.reuse import VectorCache
from shelfsight.embed.stage import EmbedStage
from shelfsight.records.library import Library
from shelfsight.review.desk import ReviewDesk
from shelfsight.search.space import SearchSpace
from shelfsight.tracking.ranker import Ranker
from shelfsight.v1.records_pb2 import Bundle
from shelfsight.vision.stored_photos import StoredPhotos

if TYPE_CHECKING:
    from shelfsight.query.service import Query


class System:
    """Nothing is opened until it is asked for. A `scratch` one does not trouble to survive a crash."""

    def __init__(self, settings: Settings, clock: Clock = system_clock, *, scratch: bool = False) -> None:
        self.settings = settings
        self.clock = clock
        self.stopping = threading.Event()
        self.scratch = scratch
        self.index = cache(self._open_index)
        self.space = cache(self._open_space)
        self.embedder = cache(self._load_embedder)
        self.ranker = cache(self._load_ranker)
        self._detector_model = cache(self._load_detector_model)

    @cached_property
    def blobs(self) -> Blobs:
        if self.settings.s3:
            return s3_blobs(self.settings.s3)
        return FolderBlobs(self.settings.data_dir / "records", durable=not self.scratch)

    @cached_property
    def library(self) -> Library:
        return Library(self.blobs, self.clock)

    @cached_property
    def state(self) -> WatchableState:
        if self.settings.redis:
            from shelfsight.adapters.redis_state import RedisState

            return RedisState(self.settings.redis, self.settings.namespace)
        return SqliteState(self._database("state"))

    @cached_property
    def bus(self) -> Bus:
        if self.settings.kafka:
            from shelfsight.adapters.kafka_bus import KafkaBus

            return KafkaBus(self.settings.kafka, self.settings.namespace)
        return MemoryBus()

    @cached_property
    def query(self) -> "Query":
        from shelfsight.query.service import Query

        return Query(self.state, self.blobs, self.library, self.clock)

    @cached_property
    def review(self) -> ReviewDesk:
        return ReviewDesk(self.library, self.blobs, self.state, self.space, self.embedder)

    def detector(self, bundle: Bundle) -> Detector:
        return Detector(self._detector_model(bundle.detector), self._detector_model(bundle.regions))

    def detect_stage(self, photos: StoredPhotos) -> DetectStage:
        every = self.settings.models.full_pass_every
        return DetectStage(self.detector, photos, ScanCache(self.blobs, every) if every > 1 else None)

    def embed_stage(self, photos: StoredPhotos) -> EmbedStage:
        every = self.settings.models.full_pass_every
        return EmbedStage(self.embedder, photos, VectorCache(self.blobs) if every > 1 else None)

    def photo_reader(self, company: str, store: str) -> PhotoReader:
        bundle = self.library.models.bundles().active
        return PhotoReader(
            self.detector(bundle), self.embedder(bundle.embedder), self.space(bundle.embedder), company, store
        )

    def _open_index(self, embedder_id: str) -> VectorIndex:
        qdrant = self.settings.qdrant
        if qdrant:
            from shelfsight.adapters.qdrant_index import connect

            return connect(qdrant, f"{self.settings.namespace}-{embedder_id}")
        return ExactIndex(self._database(f"index-{embedder_id}"))

    def _open_space(self, embedder_id: str) -> SearchSpace:
        # A scratch run must repeat exactly, so nothing in it is refitted in the background.
        refitting = None if self.scratch else ThreadPoolExecutor(1)
        return SearchSpace(self.index(embedder_id), self.state, embedder_id, refitting, byte_product)

    def _load_embedder(self, model_id: str) -> Embedder:
        model, triton = self._inference("embedder", model_id, workers()), self.settings.triton
        return Embedder(
            model, workers(), partial(self._inference, "cutter", model_id) if triton and triton.gpu else None
        )

    def _load_ranker(self, model_id: str) -> Ranker | None:
        return Ranker(self.library.models.load(model_id), model_id) if model_id else None

    def _load_detector_model(self, model_id: str) -> DetectorModel:
        return DetectorModel(self._inference("detector", model_id))

    def _inference(self, role: str, model_id: str, callers: int = 1) -> Inference:
        name = triton_name(role, model_id)
        if self.settings.triton:
            from shelfsight.adapters.triton_inference import TritonInference

            return TritonInference(self.settings.triton, name)
        return load_model(
            Path(name), self.settings.models.precision, callers, content=self.library.models.load(model_id)
        )

    def _database(self, name: str) -> Path | None:
        return None if self.scratch else self.settings.data_dir / f"{name}.sqlite"


def s3_blobs(settings: S3Settings) -> Blobs:
    from shelfsight.adapters.s3_blobs import S3Blobs

    return S3Blobs(settings)


def triton_name(role: str, model_id: str) -> str:
    return f"{role}-{model_id}"
