"""The commands that manage labels, the catalogue, stores and dead letters."""

import json

import pytest
from installation import CAMERA
from scenes import Scene, at, families, file_name

from shelfsight.app.services import Service
from shelfsight.app.serving import serve
from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.records.store_files import read_stores
from shelfsight.records.stores import is_open
from shelfsight.simulator.views import save_pack_shots
from shelfsight.v1.ingest_pb2 import UploadFrameRequest
from shelfsight.vision.labels.coco import write_coco


@pytest.fixture
def command(shelfsight, tmp_path):
    return lambda *arguments: shelfsight(*arguments, "--data-dir", tmp_path / "data")


def test_labels_go_in_by_file_name_and_come_out_whole(live, command, tmp_path):
    scene, dataset = Scene(), tmp_path / "dataset"
    photo, uploaded = scene.photo(), f"0a1b2c3d-{file_name(0)}"
    live.ingest.UploadFrame(UploadFrameRequest(camera=CAMERA, photo=photo, file_name=file_name(0)))
    dataset.mkdir()
    (dataset / uploaded).write_bytes(photo)
    labels = [(box, name, {}) for box, name in zip(scene.truth.boxes, ["007", "Чай", "=1+1"], strict=False)]
    write_coco(dataset / "labels.json", [({"file_name": uploaded}, labels)])

    assert (
        command("labels", "import", dataset, "--author", "tester").stderr
        == "Stored 3 labels on 1 photo, 1 of them from a camera.\n"
    )
    live.settle()
    assert scene.names(live.shelf())[:3] == ["007", "Чай", "=1+1"]

    first, second, _ = command("labels", "list", "--json").photos
    assert (first["camera"], first["author"], first["origin"]) == (CAMERA, "tester", "typed")
    command("labels", "correct", first["label"], "008")
    command("labels", "remove", second["label"])
    listed = command("labels", "list", "--json").photos
    assert [(row["product_id"], row["revision"]) for row in listed] == [("008", 2), ("=1+1", 1)]

    command("labels", "export", tmp_path / "exported")
    assert command("labels", "import", tmp_path / "exported").exit_code == 0
    assert "--replace" in command("labels", "import", dataset).stderr
    assert command("labels", "list", "--json").photos == listed
    assert "not empty" in command("labels", "export", dataset).stderr

    command("labels", "import", dataset, "--replace")
    assert [row["product_id"] for row in command("labels", "list", "--json").photos] == ["007", "=1+1", "Чай"]
    assert "no such label" in command("labels", "remove", second["label"]).stderr
    assert command("labels", "list", "--company", "rival").stdout == ""


def test_the_catalogue_is_corrected_and_exported(command, tmp_path):
    first, second, third = (product.product_id for product in families()[0])
    save_pack_shots(families()[0], tmp_path / "shots")
    (tmp_path / "shots/broken.jpg").write_text("<html>")

    imported = command("catalog", "import", tmp_path / "shots")
    command("catalog", "correct", first, "--merge-into", "0044000031114")
    command("catalog", "correct", "044000031114", "--name", " Crackers ", "--brand", "Acme")
    command("catalog", "remove", second)
    command("catalog", "export", tmp_path / "out")

    assert (imported.exit_code, "broken.jpg" in imported.stderr) == (1, True)
    rows = {row["product_id"]: row for row in command("catalog", "list", "--json").photos}
    assert {name: row["standing"] for name, row in rows.items()} == {
        "0044000031114": "listed",
        first: "merged into 0044000031114",
        second: "delisted",
        third: "listed",
    }
    assert json.loads((tmp_path / "out/products.json").read_text())[0]["name"] == "Crackers"
    assert {path.parent.name: path.read_bytes() for path in tmp_path.glob("out/*/*.jpg")} == {
        name: (tmp_path / f"shots/{source}.jpg").read_bytes()
        for name, source in (("0044000031114", first), (third, third))
    }
    assert "has been merged into it" in command("catalog", "correct", "0044000031114", "--merge-into", first).stderr
    command("catalog", "remove", third, "--pack-shot", rows[third]["pack_shots"])
    assert {row["product_id"]: row for row in command("catalog", "list", "--json").photos}[third]["pack_shots"] == ""


STORES = """
acme/007:
  time_zone: Europe/Berlin
  opening_hours: {daily: "10:00-13:00, 14:00-20:00", sat: 22:00-02:00, sun: closed}
  shelves:
    - {shelf: dairy, camera: 1, polygon: [[0, 0], [0.5, 0], [0.5, 1]]}
    - {shelf: dairy, camera: 2, since: 2026-03-02}
"""


def test_stores_round_trip_and_know_their_hours(command, tmp_path):
    (tmp_path / "stores.yaml").write_text(STORES)
    command("stores", "import", tmp_path / "stores.yaml")

    (tmp_path / "again.yaml").write_text(command("stores", "export").stdout)

    (store,) = read_stores(tmp_path / "again.yaml")
    assert [store] == read_stores(tmp_path / "stores.yaml")
    assert [is_open(store, at(hour)) for hour in (-0.1, 0, 3.5, 5 * 24 + 15, 6 * 24 + 1)] == [
        False,
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Europe/Berlin", "Europe/Leeds", "time_zone"),
        ("10:00-13:00", "ten till one", "expected hours such as"),
        ("[0.5, 1]", "[640, 480]", "less than or equal to 1"),
        (", since: 2026-03-02", "", "listed twice"),
        ("shelves", "shelfs", "no such setting"),
    ],
)
def test_a_faulty_store_file_is_refused_whole(command, tmp_path, old, new, cause):
    (tmp_path / "stores.yaml").write_text("fine: {}" + STORES.replace(old, new))

    result = command("stores", "import", tmp_path / "stores.yaml")

    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert "fine" not in command("stores", "export").stdout


def test_a_dead_letter_is_listed_and_succeeds_when_it_is_retried(live, command):
    photo = Scene().photo()
    event = live.library.frames.keep(Address.parse(CAMERA), "a.jpg", photo, (at(0), 1))
    live.system.blobs.put(event.frame.photo_key, photo[:9000])
    live.library.inbox.announce(event)
    live.settle()

    (listed,) = command("dead-letters", "list", "--json").photos
    live.system.blobs.put(event.frame.photo_key, photo)
    command("dead-letters", "retry", listed["id"])
    live.settle()

    assert listed["reason"].startswith("a.jpg: the image is cut short")
    assert live.shelf().frame_id == event.frame.id
    assert command("dead-letters", "list").stdout == ""


def test_a_second_process_on_one_folder_and_a_lone_service_are_refused(live, shelfsight, tmp_path):
    with pytest.raises(InputError, match="already running"):
        serve(live.system, list(Service))
    assert "no data here yet" in shelfsight("labels", "list", "--data-dir", tmp_path / "typo").stderr
    with pytest.raises(InputError, match="cannot run apart"):
        serve(live.system, [Service.DETECT])
