"""The embedder on a store's own labels."""

import numpy as np
import pytest
import timm
import torch
from scenes import Scene, at

from shelfsight.app.system import System
from shelfsight.core.names import Address, digest
from shelfsight.core.settings import Settings
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.training.embedder import recipe
from shelfsight.training.embedder.companions import Companions
from shelfsight.training.embedder.objective import ProductTable
from shelfsight.training.embedder.real_crops import Crop, Identity, RealCrops
from shelfsight.training.embedder.retrieval import hold_out
from shelfsight.training.embedder.samples import EmbedderBatches
from shelfsight.training.export import read_weights
from shelfsight.training.options import Batches

PRODUCTS = [Identity(company, str(n), "ab"[n % 2]) for company in ("acme", "rival") for n in range(20)]
ANGLES = np.tile(np.arange(20), 2) / 20
MEANS = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
VIEW = np.zeros((20, 20, 3), np.uint8), np.array([0, 0, 20, 20], np.float32)


def crops(products, photos):
    return RealCrops([Crop(VIEW, one, f"photo {n}", f"camera {n // 2}") for one in products for n in range(photos)])


@pytest.mark.parametrize("batches", list(Batches))
def test_a_batch_has_four_crops_each_of_products_that_belong_together(batches):
    companions, taught = Companions(PRODUCTS, MEANS, batches), np.zeros((80, 256), np.float32)
    stream = EmbedderBatches(None, crops(PRODUCTS, 2), companions, taught, 8, 64, 1, None)(0)

    drawn = [next(stream)["products"] for _ in range(40)]

    assert all(np.unique(own, return_counts=True)[1].tolist() == [4, 4] for own in drawn)
    assert all(PRODUCTS[own[0]].company == PRODUCTS[own[-1]].company for own in drawn)
    assert all(own[0] % 2 == own[-1] % 2 for own in drawn) == (batches is Batches.CATEGORY)
    assert all(abs(own[0] - own[-1]) <= 6 for own in drawn) == (batches is Batches.CONFUSABLE)


def test_another_companys_product_is_no_rival_in_the_loss():
    means, vector, product = np.array([[1, 0], [0, 1], [1, 0]]), torch.tensor([[1.0, 0]]), torch.tensor([0])

    assert ProductTable(means, ["acme", "acme", "rival"])(vector, product) < 1e-3
    assert ProductTable(means, ["acme", "acme", "acme"])(vector, product) > 0.5


def test_held_out_products_and_cameras_are_not_trained_on_and_never_answer_for_themselves():
    held = hold_out(crops(PRODUCTS[:10], 10), 0.2)
    by_product, by_photo = np.repeat(np.eye(10), 10, axis=0), np.tile(np.eye(10), (10, 1))

    results = held.retrievals(by_photo + np.random.default_rng(0).random((100, 10)) / 100, by_product)

    assert (len(held.training.products), len({crop.camera for crop in held.training.crops})) == (8, 4)
    assert [(one.queries, one.old < 0.5, one.new) for one in results] == [(20, True, 1)] * 2


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    system = System(Settings(data_dir=tmp_path_factory.mktemp("data")))
    for number in range(4):
        scene = Scene(number)
        photo, camera = scene.photo(), Address("default", "leeds", f"cam{number}")
        subject = Subject("default", photo, "frame.jpg", FrameRef(at(0), camera, digest(photo)))
        system.library.labellings.submit(subject, scene.labels()[::2], "tester", complete=True, replacing=0)
    return system.settings.data_dir


def test_pretrains_then_fine_tunes_on_stored_labels_and_compares_old_with_new(shelfsight, shop, data_dir, tmp_path):
    options = (
        "--recipe",
        "published",
        "--pretrain",
        shop.catalog,
        "--pretrain-steps",
        1,
        "--steps",
        2,
        "--batch-size",
        8,
    )

    result = shelfsight(
        "train", "embedder", "--out", tmp_path / "new.onnx", "--company", "default", "--data-dir", data_dir, *options
    )

    assert result.exit_code == 0, result.stderr
    assert result.stderr.count("step 1  table") == 2
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == [
        "Top-1 on products that it did not train on",
        "Top-1 on cameras that it did not train on",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["new.onnx"]


def test_vit_b_32_is_a_backbone(shelfsight, shop, tmp_path, monkeypatch):
    create = timm.create_model
    # Two blocks of the twelve and no download, to keep the test short.
    monkeypatch.setattr(
        timm, "create_model", lambda name, **options: create(name, **options | {"pretrained": False, "depth": 2})
    )
    options = "--backbone", "ViT-B/32", "--recipe", "published", "--steps", 1, "--batch-size", 8

    result = shelfsight("train", "embedder", "--out", tmp_path / "vit.onnx", "--catalog", shop.catalog, *options)

    assert result.exit_code == 0, result.stderr
    metadata = read_weights(tmp_path / "vit.onnx", "embedder")[1]
    assert (metadata["backbone"].split(".")[0], metadata["side_px"]) == ("vit_base_patch32_224", "224")
    assert "Nothing was tested" in result.stderr


def test_an_interrupted_run_leaves_the_old_file(shelfsight, shop, tmp_path, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(recipe, "fit", interrupted)
    (out := tmp_path / "in use.onnx").write_bytes(b"old")

    assert shelfsight("train", "embedder", "--out", out, "--catalog", shop.catalog).exit_code
    assert out.read_bytes() == b"old"
