"""Checks that the model files, the index and Triton agree."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from shelfsight.app.losses import is_index_marked
from shelfsight.app.models_in_use import configured_bundle
from shelfsight.app.system import System
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.settings import Settings
from shelfsight.records.bundles import ModelStore
from shelfsight.v1.records_pb2 import Bundle


class ModelChecks:
    def __init__(self, system: System) -> None:
        self._system = system
        self._configured = cache(self._load)

    def files(self) -> Iterator[Diagnosis]:
        bundle = self._configured()
        yield Diagnosis("ok", f"the detector {bundle.detector} and the embedder {bundle.embedder} load")

    def index(self) -> Iterator[Diagnosis]:
        active, configured = self._active(), self._configured()
        if active.embedder not in ("", configured.embedder):
            text = f"it was made by the embedder {active.embedder}, and the settings name {configured.embedder}"
            yield Diagnosis("fault", text, "Run `shelfsight rebuild` with these settings, or set models.embedder back.")
        elif not self._system.blobs.get(f"marks/index-{active.embedder}"):
            yield Diagnosis("ok", "none yet")
        elif is_index_marked(self._system, active):
            yield Diagnosis("ok", "it was made by this embedder")
        else:
            fix = "Check qdrant.url and namespace, or run `shelfsight rebuild`."
            yield Diagnosis("fault", "empty, though these records have had one", fix)

    def triton(self) -> Iterator[Diagnosis]:
        """By opening them as detect and embed do."""
        for bundle in (self._configured(), self._active()):
            if bundle.embedder:
                self._system.detector(bundle)
                self._system.embedder(bundle.embedder)
        yield Diagnosis("ok", "it serves the models in use")

    def _active(self) -> Bundle:
        return ModelStore(self._system.blobs, self._system.clock).bundles().active

    def _load(self) -> Bundle:
        """Into a folder of its own, so that the installation is not changed."""
        own = self._system.settings
        with TemporaryDirectory() as folder:
            apart = Settings.model_construct(data_dir=Path(folder), models=own.models, naming=own.naming)
            return configured_bundle(System(apart, scratch=True))
