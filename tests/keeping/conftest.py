import shutil

import pytest
from installation import Live
from lived_in import live_in

from shelfsight.core.settings import Settings


@pytest.fixture(scope="session")
def _lived_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lived-in")
    with Live(Settings(data_dir=folder, listen="127.0.0.1:0")) as live:
        live_in(live)
    return folder


@pytest.fixture
def settings(_lived_in, tmp_path):
    """Of a stopped installation that has been used in every way."""
    return Settings(data_dir=shutil.copytree(_lived_in, tmp_path / "data"), listen="127.0.0.1:0")
