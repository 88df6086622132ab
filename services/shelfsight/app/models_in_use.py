"""From the model files that the settings name to the bundle that events are pinned to."""

from pathlib import Path

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.app.system import System, triton_name
from shelfsight.core.errors import InputError
from shelfsight.core.models import SHIPPED_DETECTOR, read_model
from shelfsight.core.names import digest
from shelfsight.core.settings import Settings
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder
from shelfsight.tracking.ranker import Ranker
from shelfsight.v1.records_pb2 import Bundle

_LARGEST_BATCHES = {"detector": 4, "embedder": 256}


def configured_bundle(system: System) -> Bundle:
    """Checks models that are new, and copies them into the blob store."""
    models, store = system.settings.models, system.library.models
    detector, embedder, active = read_model(models.detector), read_model(models.embedder), store.bundles().active
    ranker = read_model(models.ranker) if system.settings.naming == "ranker" else b""
    ranker_id = digest(ranker) if ranker else ""
    if ranker_id not in ("", active.ranker):
        store.keep(read_ranker(models.ranker).content)
    if (digest(detector), digest(embedder), ranker_id) == (active.detector, active.embedder, active.ranker):
        return active
    has_regions = DetectorModel(OnnxInference(models.detector, content=detector)).has_regions
    regions = detector if has_regions else read_model(SHIPPED_DETECTOR)
    dimensions = Embedder(OnnxInference(models.embedder, content=embedder)).dimensions
    return Bundle(
        detector=store.keep(detector),
        embedder=store.keep(embedder),
        regions=store.keep(regions),
        dimensions=dimensions,
        ranker=ranker_id,
    )


def configured_ranker(settings: Settings) -> Ranker | None:
    return read_ranker(settings.models.ranker) if settings.naming == "ranker" else None


def read_ranker(path: Path) -> Ranker:
    return Ranker(read_model(path), path)


def adopt_models(system: System) -> Bundle:
    """A new detector or ranker takes over at once. A new embedder is refused: the index has the old one's vectors."""
    bundle, store = configured_bundle(system), system.library.models
    indexed = store.bundles().active.embedder
    if indexed not in ("", bundle.embedder):
        raise InputError(
            system.settings.models.embedder,
            f"this embedder ({bundle.embedder}) did not make the index ({indexed}); "
            "run `shelfsight rebuild` with these settings, then start again",
        )
    store.activate(bundle)
    return bundle


def write_triton_repository(system: System, folder: Path) -> list[str]:
    """Returns the models' names. Those of the last bundle are there too, for events that are still under way."""
    from shelfsight.adapters.triton_repository import write_triton_model

    store, names = system.library.models, []
    bundles = configured_bundle(system), store.bundles().active, store.bundles().previous
    for role, model_ids in (
        ("detector", {model_id for bundle in bundles for model_id in (bundle.detector, bundle.regions)}),
        ("embedder", {bundle.embedder for bundle in bundles}),
    ):
        for model_id in sorted(model_ids - {""}):
            name, content = triton_name(role, model_id), store.load(model_id)
            write_triton_model(
                folder, name, content, OnnxInference(Path(name), content=content), _LARGEST_BATCHES[role]
            )
            names.append(name)
    return names
