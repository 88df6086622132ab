import numpy as np
import pytest
from PIL import Image

from shelfsight.vision.catalog import PackShot, find_pack_shots, without_margins


def test_ids_come_from_file_stems_and_folder_names(tmp_path):
    for name in ("007.jpg", "007.webp", "Milk 3.5%/front.png", "Milk 3.5%/side.png", "4.6E+12.jpg", "a/b/c.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    errors = []

    shots = find_pack_shots(tmp_path, errors.append)

    assert [shot.product_id for shot in shots] == ["007", "007", "Milk 3.5%", "Milk 3.5%"]
    assert "spreadsheet" in errors[0].cause
    assert "too deep" in errors[1].cause


@pytest.mark.parametrize("margin", [(0, 0, 0, 0), (255, 255, 255, 255)])
def test_transparent_and_white_margins_are_trimmed(tmp_path, margin):
    sheet = Image.new("RGBA", (300, 200), margin)
    sheet.paste((200, 30, 30, 255), (120, 40, 170, 160))
    sheet.save(path := tmp_path / "a.png")

    pixels = PackShot("a", path).read()

    assert pixels.shape == (120, 50, 3)
    assert (pixels == (200, 30, 30)).all()


def test_an_all_white_picture_is_left_whole():
    assert without_margins(np.full((9, 7, 3), 255, np.uint8)).shape == (9, 7, 3)
