from itertools import count
from types import SimpleNamespace

import pytest
from scenes import Scene

_numbers = count()


@pytest.fixture(scope="session")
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
