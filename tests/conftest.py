import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from installation import Live
from typer.testing import CliRunner

from shelfsight.app.cli import app
from shelfsight.core.settings import Settings
from shelfsight.simulator.showcase import render_showcase
from shelfsight.vision import photos


@pytest.fixture(autouse=True, scope="session")
def _settings_for_tests():
    """For every server that the tests start, in this process or another."""
    with pytest.MonkeyPatch.context() as patch:
        # As on Triton, whose results some are compared with. It also loads in a tenth of the time.
        patch.setenv("SHELFSIGHT_MODELS__PRECISION", "full")
        patch.setenv("SHELFSIGHT_WEB__LISTEN", "127.0.0.1:0")
        yield


@pytest.fixture(autouse=True)
def _no_wait_for_uploads(monkeypatch):
    """Every broken file in a test is brand new, and would be waited for."""
    monkeypatch.setattr(photos, "_UPLOAD_QUIET_S", 0)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A rendered shelf on disk, with its pack shots and its ground truth."""
    showcase = render_showcase(9, (1600, 1000), facings=50)
    photo, catalog = showcase.save(tmp_path_factory.mktemp("shop"))
    return SimpleNamespace(photo=photo, catalog=catalog, truth=showcase.shelf)


@pytest.fixture(scope="session")
def shop_labels(shop, tmp_path_factory):
    """That shelf as a COCO dataset."""
    folder = tmp_path_factory.mktemp("labels")
    (folder / "shelf.jpg").write_bytes(shop.photo.read_bytes())
    names = sorted(set(shop.truth.product_ids))
    document = {
        "images": [{"id": 1, "file_name": "shelf.jpg"}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [
            {"image_id": 1, "category_id": names.index(name), "bbox": [left, top, right - left, bottom - top]}
            for name, (left, top, right, bottom) in zip(shop.truth.product_ids, shop.truth.boxes.tolist(), strict=True)
        ],
    }
    (folder / "coco.json").write_text(json.dumps(document))
    return folder


@pytest.fixture
def live(tmp_path):
    """Every service, running in this process on an empty folder."""
    with Live(Settings(data_dir=tmp_path / "data", listen="127.0.0.1:0")) as running:
        yield running


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One installation for all the tests of the page. Each works in a company, or on a camera, of its own."""
    with Live(Settings(data_dir=tmp_path_factory.mktemp("site"), listen="127.0.0.1:0")) as live:
        live.stock_catalog()
        live.settle()
        yield live


@pytest.fixture
def shelfsight():
    """Runs the command. An exception, which a user would see as a traceback, fails the test."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        result.photos = [json.loads(line) for line in result.stdout.splitlines()] if "--json" in arguments else None
        return result

    return run


@pytest.fixture(scope="session")
def real_data():
    if "SHELFSIGHT_DATA" not in os.environ:
        pytest.skip("SHELFSIGHT_DATA does not name a folder of the public photo sets")
    return Path(os.environ["SHELFSIGHT_DATA"])
