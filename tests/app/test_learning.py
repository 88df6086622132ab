"""`evaluate`, `tune` and `train ranker`, on five frames of a small shelf that are all labelled."""

import gzip
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from scenes import Scene, families, file_name

from shelfsight.app.models_in_use import read_ranker
from shelfsight.app.taping import record_tape
from shelfsight.core.errors import raise_error
from shelfsight.core.models import SHIPPED_RANKER
from shelfsight.core.settings import Settings
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.learning.ranker_fit import Lesson, lessons_in, refit
from shelfsight.learning.series import Series
from shelfsight.simulator.views import save_pack_shots
from shelfsight.tracking.features import FEATURES
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.coco import write_coco
from shelfsight.vision.labels.dataset import read_labels

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """One label of the last frame is wrong."""
    folder, scene, photos = tmp_path_factory.mktemp("store"), Scene(), []
    frames, labels = folder / "frames/leeds/cam", folder / "labels"
    frames.mkdir(parents=True)
    for hour in range(5):
        (frames / file_name(hour)).write_bytes(scene.photo())
        names = [MARKUP, *scene.truth.product_ids[1:]] if hour == 4 else scene.truth.product_ids
        photos.append(
            ({"file_name": file_name(hour)}, [(*one, {}) for one in zip(scene.truth.boxes, names, strict=True)])
        )
    write_coco(shutil.copytree(frames, labels) / "labels.json", photos)
    save_pack_shots([product for family in families() for product in family], folder / "catalog")
    arguments = folder / "frames", "--labels", labels, "--catalog", folder / "catalog"
    return SimpleNamespace(folder=folder, labels=labels, arguments=arguments, names=scene.truth.product_ids)


def test_evaluate_reports_the_ladder_each_product_confusions_and_calibration(shelfsight, store, tmp_path):
    (figures,) = shelfsight("evaluate", *store.arguments, "--out", tmp_path / "report.html", "--json").photos

    count = len(store.names)
    assert (figures["frames"], figures["labels"], figures["labels_with_history"]) == (5, 5 * count, 4 * count)
    assert list(figures["ladder"]) == ["search alone", "with realgram", "with tracking", "with the ranker"]
    assert figures["ladder_with_history"]["copy the last labels"] == pytest.approx(1 - 1 / (4 * count))
    assert figures["products"][0] == {
        "product_id": MARKUP,
        "labels": 1,
        "right": 0,
        "wrong": 1,
        "unknown": 0,
        "missed": 0,
    }
    assert {"labelled": MARKUP, "named": store.names[0], "count": 1} in figures["confusions"]
    assert sum(band["facings"] for band in figures["calibration"]) > 4.5 * count
    page = (tmp_path / "report.html").read_text()
    assert MARKUP not in page
    assert all(part in page for part in ("&lt;img src=x", "data:image/jpeg", "<circle"))


def test_stored_frames_evaluate_as_their_files_do(shelfsight, store, tmp_path):
    shelfsight("replay", *store.arguments, "--data-dir", tmp_path / "data")
    report = "--out", tmp_path / "report.html", "--json"

    (stored,), (files,) = (
        shelfsight("evaluate", *one, *report).photos for one in (["--data-dir", tmp_path / "data"], store.arguments)
    )

    assert (stored["ladder"], stored["products"]) == (files["ladder"], files["products"])


def test_labelled_photos_with_no_camera_are_each_named_from_those_before(shelfsight, store, tmp_path):
    (figures,) = shelfsight("evaluate", "--labels", store.labels, "--out", tmp_path / "report.html", "--json").photos

    assert 0.7 < figures["ladder"]["with the ranker"] < 0.8
    assert figures["ladder_with_history"] == {}


def test_a_frames_own_labels_are_never_among_its_features(store, tmp_path):
    series = Series(store.folder / "frames", find_pack_shots(store.folder / "catalog"), read_labels(store.labels))

    first, second, *_ = lessons_in(record_tape(series, Settings(), tmp_path / "tape", raise_error), RealgramSettings())

    from_labels = [list(FEATURES).index(name) for name in ("anchor", "overlap", "votes")]
    assert not np.nan_to_num(first.features[..., from_labels]).any()
    assert (second.features[second.right][:, from_labels] > 0).mean() > 0.9


def test_tune_prints_settings_that_select_plain_realgram(shelfsight, store):
    result = shelfsight("tune", *store.arguments, "--trials", 3)

    assert Settings(**yaml.safe_load(result.stdout)).naming == "realgram"
    assert f"On {4 * len(store.names)} labels" in result.stderr


@pytest.mark.parametrize("later_winner", [1, 2])
def test_a_refitted_ranker_wins_only_if_its_lesson_holds_on_later_frames(later_winner):
    features = np.zeros((100, 3, len(FEATURES)), np.float32)
    features[:, 1, list(FEATURES).index("lone")] = 1
    winners = [1, 1, 1, 1, later_winner, later_winner]
    lessons = [Lesson(time, features, np.tile(np.arange(3) == winner, (100, 1))) for time, winner in enumerate(winners)]

    assert refit(lessons, read_ranker(SHIPPED_RANKER)).wins == (later_winner == 1)


def test_train_ranker_writes_a_file_only_when_it_wins(shelfsight, store, tmp_path):
    result = shelfsight("train", "ranker", *store.arguments, "--out", tmp_path / "ranker")

    old, new = (float(line.split()[-1]) for line in result.stdout.splitlines())
    assert result.exit_code == 0
    assert (tmp_path / "ranker").exists() != ("nothing was written" in result.stderr)
    assert not (tmp_path / "ranker").exists() or (new <= old and read_ranker(tmp_path / "ranker"))


@pytest.mark.parametrize(
    ("command", "one_product", "message"),
    [
        (["evaluate"], False, "nothing to evaluate"),
        (["tune"], False, "too few labels"),
        (["train", "ranker", "--out", "ranker"], False, "too few labels"),
        (["train", "ranker", "--out", "ranker"], True, "all are of one product"),
    ],
)
def test_one_label_for_each_product_is_too_few(shelfsight, store, tmp_path, monkeypatch, command, one_product, message):
    monkeypatch.chdir(tmp_path)
    first = read_labels(store.labels)[0]
    labels = [(box, name, {}) for name, box in dict(zip(first.product_ids, first.boxes, strict=True)).items()]
    shutil.copy(first.path, tmp_path)
    write_coco(tmp_path / "labels.json", [({"file_name": first.path.name}, labels[: 1 if one_product else None])])

    result = shelfsight(*command, store.folder / "frames", "--labels", "labels.json")

    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"labels.json", first.path.name}


@pytest.mark.parametrize("content", [b"", b"text", SHIPPED_RANKER.read_bytes()[:-50], gzip.compress(b"{}")], ids=len)
def test_a_damaged_ranker_is_refused_by_name(shelfsight, store, tmp_path, monkeypatch, content):
    (tmp_path / "mine").write_bytes(content)
    monkeypatch.setenv("SHELFSIGHT_MODELS__RANKER", str(tmp_path / "mine"))

    result = shelfsight("replay", store.folder / "frames")

    assert (result.exit_code, "mine: not a ranker" in result.stderr) == (1, True)
