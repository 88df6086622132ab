import shutil

import numpy as np
import pytest
from measures import compare, naming_figures
from PIL import Image

from shelfsight.app.recognizer import Recognizer
from shelfsight.core.errors import InputError
from shelfsight.core.messages import to_message


@pytest.mark.parametrize("source", ["catalog", "labels"])
def test_the_api_finds_and_names_a_shelf(shop, shop_labels, source):
    recognizer = Recognizer(**{source: shop.catalog if source == "catalog" else shop_labels})

    result = recognizer.recognize(shop.photo)

    figures = naming_figures(compare([(result.products, shop.truth.boxes, shop.truth.product_ids)]))
    assert figures["found"] >= 0.95
    assert figures["named"] >= 0.9


def test_json_has_the_documented_shape_and_agrees_with_the_api(shelfsight, shop):
    (photo,) = shelfsight("recognize", shop.photo, "--catalog", shop.catalog, "--json").photos

    assert list(photo) == ["image", "width", "height", "products", "gaps", "obstructions"]
    assert list(photo["products"][0]) == ["box", "score", "product_id", "confidence", "candidates"]
    assert list(photo["products"][0]["candidates"][0]) == ["product_id", "score"]
    assert list(photo["gaps"][0]) == ["box"]
    assert photo == {"image": str(shop.photo), **Recognizer(shop.catalog).recognize(shop.photo).as_json()}


def test_the_message_tells_unknown_from_named(shop):
    boxes_only, named = (to_message(Recognizer(catalog).recognize(shop.photo)) for catalog in (None, shop.catalog))

    assert not any(product.HasField("product_id") for product in boxes_only.products)
    assert {product.product_id for product in named.products} & set(shop.truth.product_ids)
    assert [product.box for product in named.products] == [product.box for product in boxes_only.products]


def test_bad_files_are_named_and_the_rest_go_on(shelfsight, shop, tmp_path):
    catalog = shutil.copytree(shop.catalog, tmp_path / "catalog")
    (catalog / "empty.png").touch()
    (tmp_path / "cut.jpg").write_bytes(shop.photo.read_bytes()[:40_000])

    result = shelfsight("recognize", tmp_path / "cut.jpg", "gone.jpg", shop.photo, "--catalog", catalog, "--json")

    assert result.exit_code == 1
    assert [photo["image"] for photo in result.photos] == [str(shop.photo)]
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        str(catalog / "empty.png"),
        str(tmp_path / "cut.jpg"),
        "gone.jpg",
    ]


def test_an_empty_catalogue_and_an_empty_photo_get_plain_answers(shelfsight, tmp_path):
    (tmp_path / "catalog").mkdir()
    Image.new("RGB", (640, 480), "grey").save(tmp_path / "wall.jpg")

    result = shelfsight("recognize", tmp_path / "wall.jpg", "--catalog", tmp_path / "catalog")

    assert result.exit_code == 0
    assert "catalogue is empty" in result.stderr
    assert result.stdout.endswith("wall.jpg: no products found\n")


def test_a_missing_catalogue_is_an_error_and_not_an_empty_one(shelfsight, shop):
    result = shelfsight("recognize", shop.photo, "--catalog", "catalouge")

    assert (result.exit_code, result.stdout, result.stderr) == (1, "", "error: catalouge: no such folder\n")


def test_whole_image_names_a_pack_shot_and_the_table_shows_names_as_typed(shelfsight, shop, tmp_path):
    shot = next(shop.catalog.iterdir())
    shutil.copy(shot, tmp_path / "[bold]Чай :smile:\x1b[2J.jpg")

    result = shelfsight("recognize", shot, "--catalog", tmp_path, "--whole-image")

    assert "1 facing" in result.stdout
    assert "[bold]Чай :smile:\\x1b[2J " in result.stdout


def test_two_spellings_of_a_barcode_are_one_product(shop, tmp_path):
    for spelling in ("0044000031114", "044000031114"):
        shutil.copy(next(shop.catalog.iterdir()), tmp_path / f"{spelling}.jpg")

    assert Recognizer(tmp_path).product_ids == ["0044000031114"]


def test_a_higher_threshold_keeps_a_subset(shelfsight, shop):
    low, high = (shelfsight("recognize", shop.photo, "--min-score", s, "--json").photos[0] for s in (0.05, 0.9))

    assert high["products"] != low["products"]
    assert {tuple(p["box"]) for p in high["products"]} == {
        tuple(p["box"]) for p in low["products"] if p["score"] >= 0.9
    }


def test_an_array_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="uint8"):
        Recognizer().recognize(np.zeros((9, 9, 3)))
