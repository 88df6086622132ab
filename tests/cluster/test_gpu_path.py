"""What would run on a GPU, on the CPU Triton: half-precision models, and the cutter."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from servers import launch
from servers.process import eventually
from tritonclient.grpc import InferenceServerClient

from shelfsight.app import models_in_use
from shelfsight.app.models_in_use import adopt_models, write_triton_repository
from shelfsight.app.system import System
from shelfsight.core.geometry import best_ious
from shelfsight.core.settings import Settings
from shelfsight.vision.stored_photos import StoredPhotos

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def systems(tmp_path_factory):
    """The first goes through a Triton of its own, and the second runs the same models itself in float32."""
    folder = tmp_path_factory.mktemp("gpu")
    (folder / "models").mkdir()
    with launch.triton(folder, folder / "models") as triton, pytest.MonkeyPatch.context() as patch:
        local = System(Settings(data_dir=folder / "data"))
        patch.delenv("SHELFSIGHT_MODELS__PRECISION")
        patch.setitem(models_in_use._LARGEST_BATCHES, "embedder", 16)
        address = f"127.0.0.1:{triton.ready().port}"
        remote = System(Settings(data_dir=folder / "data", triton={"address": address, "gpu": True}))
        names, client = write_triton_repository(remote, folder / "models"), InferenceServerClient(address)
        eventually(lambda: all(map(client.is_model_ready, names)), describe=triton.output)
        yield remote, local


def vectors(system, photo, boxes, *, decoding=True):
    system.blobs.put("photo", photo)
    photos = StoredPhotos(system.blobs, kept=0)
    if not decoding:
        photos.pixels = None
    return system.embedder(adopt_models(system).embedder).embed_stored(photos, "photo", "photo", boxes)


def test_a_jpeg_and_more_boxes_than_a_batch_give_the_cpus_vectors(systems, shop):
    (remote, local), boxes = systems, shop.truth.boxes[:20]
    photo = shop.photo.read_bytes()

    agreement = (vectors(remote, photo, boxes, decoding=False) * vectors(local, photo, boxes)).sum(1)

    assert agreement.min() > 0.995


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_photo_of_another_kind_or_turned_is_cut_by_the_service(systems, shop, kind):
    image, file, exif = Image.fromarray(np.rot90(shop.truth.pixels)), io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image.save(file, kind, exif=exif)

    remote, local = (vectors(system, file.getvalue(), shop.truth.boxes[:4]) for system in systems)

    assert (remote * local).sum(1).min() > 0.995


def test_the_half_precision_detector_finds_the_same_boxes(systems, shop):
    remote, local = (system.detector(adopt_models(system)).detect(shop.truth.pixels) for system in systems)

    assert best_ious(local.boxes[local.scores > 0.5], remote.boxes).min() > 0.95
    assert remote.scores.tolist() != local.scores.tolist()
