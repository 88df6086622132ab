from itertools import count
from types import SimpleNamespace

import pytest
from installation import Live
from scenes import Scene

from shelfsight.core.settings import Settings

_numbers = count()


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """One installation for all these tests. Each works in a company, or on a camera, of its own."""
    with Live(Settings(data_dir=tmp_path_factory.mktemp("site"), listen="127.0.0.1:0")) as live:
        live.stock_catalog()
        live.settle()
        yield live


@pytest.fixture(scope="package")
def still():
    scene = Scene()
    return SimpleNamespace(photo=scene.photo(), labels=scene.labels())


@pytest.fixture
def frame(site, still):
    """A recognised frame from a new camera."""
    camera = f"leeds/cam{next(_numbers)}"
    frame_id = site.show(still.photo, 0, f"default/{camera}").frame_id
    yield SimpleNamespace(camera=f"default/{camera}", id=frame_id, path=f"api/default/frames/{camera}/{frame_id}")
    site.withdraw_labels()
    site.settle()
