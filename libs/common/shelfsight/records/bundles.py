"""The models in use. Their files are in the blob store, so that any service can load the one that an event names."""

from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock
from shelfsight.core.updates import read, read_bytes
from shelfsight.records.revisions import revise
from shelfsight.v1.records_pb2 import Bundle, Bundles

_KEY = "bundles"


class ModelStore:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        self._blobs = blobs
        self._clock = clock

    def bundles(self) -> Bundles:
        return read(self._blobs, _KEY, Bundles)

    def keep(self, content: bytes) -> str:
        """Returns the model's id."""
        key = f"models/{(model_id := digest(content))}"
        if key not in self._blobs.keys("models"):
            self._blobs.put(key, content)
        return model_id

    def load(self, model_id: str) -> bytes:
        return read_bytes(self._blobs, f"models/{model_id}")

    def activate(self, bundle: Bundle) -> None:
        def change(bundles: Bundles) -> None:
            if bundles.active.embedder not in ("", bundle.embedder):
                bundles.previous.CopyFrom(bundles.active)
            bundles.active.CopyFrom(bundle)

        revise(self._blobs, self._clock, _KEY, Bundles, change)
