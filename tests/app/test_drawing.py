import shutil

import numpy as np
from PIL import Image

from shelfsight.core.recognition import Product, Recognition
from shelfsight.vision.drawing import draw_recognition


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*"))


def test_photos_with_one_name_get_a_drawing_each_and_a_rerun_ignores_them(shelfsight, shop, tmp_path):
    for name in ("left/полка.jpg", "right/полка.jpg", "right/полка.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(shop.photo, tmp_path / name)

    for _ in range(2):
        result = shelfsight("recognize", tmp_path, "--draw", tmp_path / "drawn", "--json")
        assert (result.exit_code, len(result.photos)) == (0, 3)

    assert files_in(tmp_path / "drawn") == ["left/полка.jpg", "right/полка.jpg", "right/полка.png.jpg"]
    assert Image.open(tmp_path / "drawn/left/полка.jpg").size == (1600, 1000)


def test_a_drawing_never_replaces_a_photo(shelfsight, shop, tmp_path):
    photo = shutil.copy(shop.photo, tmp_path)

    result = shelfsight("recognize", photo, "--draw", tmp_path)

    assert result.exit_code == 1
    assert "left alone" in result.stderr
    assert (tmp_path / "shelf.jpg").read_bytes() == shop.photo.read_bytes()


def test_cyrillic_names_are_drawn_as_their_own_letters():
    photo = np.zeros((900, 1400, 3), np.uint8)

    def lettering(name):
        product = Product((100, 100, 500, 500), 0.9, name, 0.9, ())
        drawn = draw_recognition(photo, Recognition(1400, 900, (product,), (), ()))
        return (drawn[482:498, 106:130].max(2) < 100).tobytes()

    assert len({lettering(name) for name in ("Чай", "Сок", "???")}) == 3
    assert not photo.any()


def test_the_demo_draws_a_named_shelf_and_keeps_out_of_a_users_folder(shelfsight, tmp_path):
    result = shelfsight("demo", "--out", tmp_path / "demo", "--days", 0.1)

    assert result.exit_code == 0
    assert "Facings" in result.stdout
    assert (tmp_path / "demo/drawn/default/demo/cam02.jpg").exists()
    assert shelfsight("demo", "--out", tmp_path).exit_code == 1
