"""This release opens what each earlier one wrote, and refuses what a later one writes without touching it."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow.parquet as parquet
import pytest
from installation import Live
from stored_formats import meaning, read_everything, whole
from trading import reel

from shelfsight.app.system import System
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import Batch, Kind, Message
from shelfsight.core.settings import Settings
from shelfsight.runtime.wire import Wire
from shelfsight.v1.events_pb2 import Event

SAMPLES = sorted(Path(__file__).parent.glob("format-*.zip"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.stem)
def sample(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path / "sample")
    return tmp_path / "sample"


@pytest.fixture
def system(sample, shelfsight, tmp_path):
    """The sample's records are in a backup, and its state and index beside that."""
    assert shelfsight("restore", sample / "backup", "--data-dir", tmp_path / "restored").exit_code == 0
    shutil.copytree(tmp_path / "restored/records", sample / "records")
    return System(Settings(data_dir=sample, listen="127.0.0.1:0"))


def add_models(system):
    for path in system.settings.models.model_dump(include={"detector", "embedder", "ranker"}).values():
        system.library.models.keep(path.read_bytes())


def says_no_less(found, expected):
    """A later release may add fields, and round a sum otherwise."""
    if isinstance(expected, dict):
        return all(name in found and says_no_less(found[name], one) for name, one in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(says_no_less, found, expected))
    return found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def test_there_is_a_sample():
    assert SAMPLES


def test_a_sample_opens_whole_and_means_what_it_did(system, sample):
    read_everything(system)
    found = meaning(system)

    for name, expected in json.loads((sample / "meaning.json").read_text()).items():
        assert expected, name
        assert says_no_less(found[name], expected), name
    messages = [Message(path.name, "", path.read_bytes()) for path in sample.glob("events/*")]
    assert len(messages) == 7
    for message in messages:
        assert Wire(system.blobs, 0).decode(message) == whole(Event)(message.value)


def test_a_sample_carries_on_with_this_releases_models(system, shelfsight):
    add_models(system)
    task = next(task for task in system.query.tasks.open("default") if task.product_id)

    assert shelfsight("rebuild", "--data-dir", system.settings.data_dir).exit_code == 0
    with Live(system.settings) as live:
        for step in (9, 10):
            live.upload(reel()[step][0], 20 + step)
        live.settle()

        assert live.system.query.tasks.get(task.id).resolution
        assert live.library.dead_letters.count() == 1


def stamp_records(system):
    system.blobs.put("format", b"999")


def stamp_state(system):
    system.state.swap("marks/state", b"999", system.state.get("marks/state").version)


def stamp_index(system):
    bundle = system.library.models.bundles().active
    system.index(bundle.embedder).replace(
        "", [Batch(Kind.MEAN, "", ["999"], np.ones((1, bundle.dimensions), np.float32))]
    )


def stamp_sqlite(system):
    with closing(sqlite3.connect(system.settings.data_dir / "state.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize("stamp", [stamp_records, stamp_state, stamp_index, stamp_sqlite])
def test_a_newer_format_is_refused_by_the_services_and_by_a_rebuild(tmp_path, shelfsight, stamp):
    settings = Settings(data_dir=tmp_path, listen="127.0.0.1:0")
    with Live(settings):
        pass
    stamp(System(settings))

    result = shelfsight("rebuild", "--data-dir", tmp_path)

    assert (result.exit_code, "its format is 999" in result.stderr) == (1, True)
    with pytest.raises(InputError, match=r"its format is 999.*upgrade shelfsight"):
        Live(settings)


def test_a_newer_parquet_file_is_an_outage_so_that_frames_wait_for_the_upgrade(system):
    key, *_ = system.blobs.keys("history/intervals")
    table = parquet.read_table(path := system.settings.data_dir / "records" / key)
    parquet.write_table(table.replace_schema_metadata(table.schema.metadata | {b"shelfsight-format": b"999"}), path)

    with pytest.raises(OutageError, match="its format is 999"):
        list(system.query.shelves.history.intervals("default/leeds/cam", 0, 2**44))
