import json
import shutil

import pytest
from scenes import Scene, families, file_name

from shelfsight.simulator.views import save_pack_shots
from shelfsight.vision.labels.coco import write_coco


def record(folder, scene, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_bytes(scene.photo())


def label(folder, photo, scene):
    folder.mkdir(exist_ok=True)
    shutil.copy(photo, folder)
    labels = [(box, name, {}) for box, name in zip(scene.truth.boxes, scene.truth.product_ids, strict=True)]
    write_coco(folder / "labels.json", [({"file_name": photo.name}, labels)])
    return folder


def named(line):
    return sorted(product["product_id"] or "" for product in line["products"])


def test_prints_every_readable_frame_in_time_order_and_stores_nothing(shelfsight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene, frames = Scene(), tmp_path / "frames"
    record(frames / "leeds/cam", scene, [file_name(2, "a"), file_name(0, "b")])
    record(frames / "acme/york/cam", scene, [file_name(1)])
    (frames / "leeds/cam" / file_name(1)).write_bytes(scene.photo()[:9000])
    save_pack_shots([product for family in families() for product in family], tmp_path / "catalog")

    result = shelfsight("replay", "frames", "--catalog", "catalog", "--json")

    assert [(line["camera"], line["captured_at"], line["quality"]) for line in result.photos] == [
        ("default/leeds/cam", "2026-03-02T09:00:00Z", "ok"),
        ("acme/york/cam", "2026-03-02T10:00:00Z", "ok"),
        ("default/leeds/cam", "2026-03-02T11:00:00Z", "ok"),
    ]
    first, other, last = result.photos
    assert first["image"] == f"frames/leeds/cam/{file_name(0, 'b')}"
    assert named(first) == named(other) == sorted(scene.truth.product_ids)
    assert [one["track_id"] for one in first["products"]] == [one["track_id"] for one in last["products"]]
    assert result.exit_code == 1
    assert result.stderr.startswith(f"error: frames/leeds/cam/{file_name(1)}: the image is cut short")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["catalog", "frames"]


@pytest.mark.parametrize(("delay", "expected"), [(0, [False, False, True, True]), (1.5, [False, False, False, True])])
def test_a_labelling_takes_effect_only_after_its_frame(shelfsight, tmp_path, delay, expected):
    scene, camera = Scene(), tmp_path / "frames/leeds/cam"
    record(camera, scene, map(file_name, range(4)))
    labels = label(tmp_path / "labels", camera / file_name(1), scene)

    result = shelfsight("replay", tmp_path / "frames", "--labels", labels, "--label-delay", delay, "--json")

    assert [any(named(line)) for line in result.photos] == expected


def test_a_name_that_fits_several_frames_is_settled_by_content_or_refused(shelfsight, tmp_path):
    scene, frames = Scene(), tmp_path / "frames"
    for company in ("acme", "rival"):
        record(frames / company / "leeds/cam", scene, map(file_name, range(2)))
    labels = label(tmp_path / "labels", frames / "rival/leeds/cam" / file_name(0), scene)

    settled = shelfsight("replay", frames, "--labels", labels, "--json")
    (labels / file_name(0)).write_bytes(scene.photo())
    refused = shelfsight("replay", frames, "--labels", labels, "--json")

    assert [line["camera"] for line in settled.photos if any(named(line))] == ["rival/leeds/cam"]
    assert (refused.exit_code, any(any(named(line)) for line in refused.photos)) == (1, False)
    assert "2 frames have this name" in refused.stderr


def test_a_store_s_time_zone_applies_to_times_that_name_none(shelfsight, tmp_path):
    record(tmp_path / "frames/leeds/cam", Scene(), ["20260701_120000.jpg"])
    (tmp_path / "stores.yaml").write_text("leeds: {time_zone: Europe/London}")

    result = shelfsight("replay", tmp_path / "frames", "--stores", tmp_path / "stores.yaml", "--json")

    assert json.loads(result.stdout)["captured_at"] == "2026-07-01T11:00:00Z"


def test_a_photo_outside_a_camera_s_folder_is_refused_by_name(shelfsight, tmp_path):
    record(tmp_path / "leeds", Scene(), ["stray.jpg"])

    result = shelfsight("replay", tmp_path)

    assert result.exit_code == 1
    assert "stray.jpg: a frame belongs in <store>/<camera>/" in result.stderr
