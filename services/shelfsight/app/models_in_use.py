"""From the model files that the settings name to the bundle that events are pinned to."""

from pathlib import Path

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.app.system import System, triton_name
from shelfsight.core.errors import InputError
from shelfsight.core.models import SHIPPED_DETECTOR, read_model, runs_in_half
from shelfsight.core.names import digest
from shelfsight.core.settings import Settings
from shelfsight.core.updates import read
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder
from shelfsight.tracking.ranker import Ranker
from shelfsight.v1.records_pb2 import Bundle, Bundles

_LARGEST_BATCHES = {"detector": 4, "embedder": 256}
_EARLIER_BUNDLES = 3


def configured_bundle(system: System) -> Bundle:
    """Checks models that are new, and copies them into the blob store."""
    models, store = system.settings.models, system.library.models
    detector, embedder, active = read_model(models.detector), read_model(models.embedder), store.bundles().active
    ranker_id = digest(read_model(models.ranker)) if system.settings.naming == "ranker" else ""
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
    """Returns the models' names. Those of the last few bundles are there too, for events that are still under way."""
    earlier = [read(system.blobs, key, Bundles) for key in system.blobs.keys("revisions/bundles")[-_EARLIER_BUNDLES:]]
    stored = system.library.models.bundles()
    bundles = [configured_bundle(system), stored.active, stored.previous, *(one.active for one in earlier)]
    models = {("embedder", bundle.embedder) for bundle in bundles}
    models |= {("detector", model_id) for bundle in bundles for model_id in (bundle.detector, bundle.regions)}
    return [
        name
        for role, model_id in sorted(models)
        if model_id
        for name in _write_for_triton(system, folder, role, model_id)
    ]


def _write_for_triton(system: System, folder: Path, role: str, model_id: str) -> list[str]:
    from shelfsight.adapters.triton_repository import write_triton_cutter, write_triton_model

    name, content = triton_name(role, model_id), system.library.models.load(model_id)
    model, on_gpu = OnnxInference(Path(name), content=content), system.settings.triton and system.settings.triton.gpu
    if on_gpu and runs_in_half(content, system.settings.models.precision):
        from shelfsight.adapters.half_precision import in_half_precision

        content = in_half_precision(content)
    write_triton_model(folder, name, content, model, _LARGEST_BATCHES[role])
    if not (on_gpu and role == "embedder" and (form := Embedder(model).crop_form)):
        return [name]
    cutter = triton_name("cutter", model_id)
    write_triton_cutter(folder, cutter, form._asdict() | {"name": name, "largest_batch": _LARGEST_BATCHES[role]})
    return [name, cutter]
