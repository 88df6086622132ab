"""Fine-tunes the shipped models for a few steps, as a user would, and uses the results."""

import pytest
import torch

from shelfsight.core.errors import raise_error
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.training.embedder.real_crops import read_real_crops
from shelfsight.training.embedder.recipe import fit_embedder
from shelfsight.training.export import read_weights
from shelfsight.training.long_tail.strategy import parse_strategy
from shelfsight.training.options import EmbedderOptions


@pytest.mark.parametrize(
    ("kind", "shipped", "head"),
    [("detector", SHIPPED_DETECTOR, "head.weight"), ("embedder", SHIPPED_EMBEDDER, "identity.weight")],
)
def test_fine_tuning_changes_the_model_and_keeps_it_working(
    shelfsight, shop, shop_labels, tmp_path, kind, shipped, head
):
    out = tmp_path / "new folder/model.onnx"
    photos = "--labels", shop_labels, "--unlabelled", shop_labels, "--artwork", shop.catalog
    extra = ("--catalog", shop.catalog) if kind == "embedder" else ()

    trained = shelfsight("train", kind, "--out", out, "--steps", 3, *photos, *extra)

    assert trained.exit_code == 0, trained.stderr
    assert list(out.parent.iterdir()) == [out]
    assert not torch.equal(read_weights(out, kind)[0][head], read_weights(shipped, kind)[0][head])
    (photo,) = shelfsight("recognize", shop.photo, "--catalog", shop.catalog, f"--{kind}", out, "--json").photos
    named = [product for product in photo["products"] if product["product_id"] in shop.truth.product_ids]
    assert len(named) >= 0.8 * len(shop.truth.boxes)


@pytest.mark.parametrize("strategy", ["modern", "sub-centre-arcface", "relabel+fixed+counts-by-clustering"])
def test_a_strategy_trains_the_embedder(shop, tmp_path, capsys, strategy):
    options = EmbedderOptions(
        out=tmp_path / "model.onnx",
        steps=2,
        batch_size=12,
        learning_rate=1e-3,
        start_from=SHIPPED_EMBEDDER,
        backbone=None,
        side_px=128,
        teacher="",
        detector=SHIPPED_DETECTOR,
        catalogs=(shop.catalog,),
        strategy=parse_strategy(strategy),
        labelled_share=0.5,
    )

    network, _ = fit_embedder(options, read_real_crops(options, None, raise_error), raise_error)

    assert float(capsys.readouterr().err.split("labelled ")[-1].split()[0]) > 0
    assert all(weight.isfinite().all() for weight in network.state_dict().values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detector", "--start-from", SHIPPED_EMBEDDER], "shelfsight train detector"),
        (["detector", "--labels", "nowhere"], "nowhere: no such"),
        (["embedder", "--strategy", "focal"], "needs crops of two products"),
        (["embedder", "--recipe", "published"], "needs crops of two products"),
        (["embedder", "--company", "acme", "--data-dir", "nowhere"], "no data here yet"),
        (["embedder", "--backbone", "resnet19"], "resnet19: not a model"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(shelfsight, tmp_path, arguments, message):
    result = shelfsight("train", *arguments, "--out", tmp_path / "model.onnx")

    assert result.exit_code == 1
    assert message in result.stderr
    assert not any(tmp_path.iterdir())
