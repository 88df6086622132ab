import pytest
from sketches import Shop


@pytest.fixture
def sketch(tmp_path):
    return Shop(tmp_path)
