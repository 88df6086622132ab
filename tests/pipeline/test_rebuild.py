import shutil

import pytest
from installation import Live
from scenes import Scene
from tiny_models import colour_grid

from shelfsight.core.errors import InputError
from shelfsight.core.settings import Settings
from shelfsight.core.settings.recognition import ModelSettings
from shelfsight.v1 import query_pb2


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data", listen="127.0.0.1:0")


def recognised(live, photo):
    return live.query.Recognize(query_pb2.RecognizeRequest(store="leeds", photo=photo)).recognition


def trade(live, scene):
    live.stock_catalog(without=scene.truth.product_ids[:1])
    live.label(live.show(scene.photo(), 0).frame_id, scene.labels())
    scene.bay.change_flavour(scene.bay.slots[-1:])
    return live.show(scene.photo(), 1)


def test_the_records_alone_restore_the_index_and_the_state(settings, shelfsight):
    scene = Scene()
    with Live(settings) as live:
        state, changes, history = trade(live, scene), live.changes(), live.history()
        photo = scene.photo()
        answer = recognised(live, photo)
    for database in settings.data_dir.glob("*.sqlite*"):
        database.unlink()
    with pytest.raises(InputError, match=r"the index.*shelfsight rebuild"):
        Live(settings)

    result = shelfsight("rebuild", "--data-dir", settings.data_dir)

    assert (result.exit_code, result.stderr.splitlines()[-1]) == (0, "Restored 1 camera.")
    with Live(settings) as live:
        described = [[(p.product_id, p.box, p.label_id) for p in one.places] for one in (state, live.shelf())]
        assert described[0] == described[1]
        assert (live.changes(), live.history(), recognised(live, photo)) == (changes, history, answer)


def test_a_new_embedder_takes_over_while_the_old_index_serves(settings, shelfsight, tmp_path):
    scene = Scene()
    config = tmp_path / "new.yaml"
    config.write_text(f"data_dir: {settings.data_dir}\nmodels:\n  embedder: {colour_grid(tmp_path / 'grid.onnx')}")
    with Live(settings) as live:
        before, old = trade(live, scene), live.library.models.bundles().active

        result = shelfsight("rebuild", "--config", config)
        after = live.show(scene.photo(), 2)

        assert result.exit_code == 0
        bundles = live.library.models.bundles()
        assert (bundles.previous, bundles.active.dimensions) == (old, 192)
        assert scene.names(after) == scene.truth.product_ids
        assert {place.track_id for place in after.places} >= {one.track_id for one in before.places if one.label_id}


def test_an_embedder_that_did_not_make_the_index_is_refused_at_the_start(settings, tmp_path):
    with Live(settings):
        pass
    other = settings.model_copy(update={"models": ModelSettings(embedder=colour_grid(tmp_path / "grid.onnx"))})
    moved = settings.model_copy(
        update={"models": ModelSettings(embedder=shutil.copy(settings.models.embedder, tmp_path))}
    )

    with pytest.raises(InputError, match=r"grid\.onnx.*shelfsight rebuild"):
        Live(other)
    with Live(moved):
        pass
