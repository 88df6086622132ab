from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from scenes import Scene

from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED


def save(site, frame, labels, *, revision=0, complete=True, author="first"):
    body = {"labels": labels, "complete": complete, "author": author, "revision": revision}
    return site.web.put(f"{frame.path}/labels", json=body)


def facings_of(site, frame):
    return site.web.get(f"{frame.path}/labels").json()["facings"]


def test_labels_keep_their_origin_and_pre_labels_fill_only_a_partial_labelling(site, frame):
    pre_labels = facings_of(site, frame)
    first, second = [facing for facing in pre_labels if facing["product"]][:2]
    labels = [first | {"accepted": True}, second | {"product": first["product"]}]

    save(site, frame, labels, complete=False).raise_for_status()
    partial = facings_of(site, frame)
    save(site, frame, labels, revision=1).raise_for_status()

    (labelling,) = (one for one in site.library.labellings.all("default") if one.camera == frame.camera)
    assert [label.origin for label in labelling.labels] == [ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED]
    assert [facing.get("author") for facing in partial] == ["first"] * 2 + [None] * (len(pre_labels) - 2)
    assert len(facings_of(site, frame)) == 2


def test_the_second_of_two_labellers_is_refused(site, frame):
    first, second = [facing for facing in facings_of(site, frame) if facing["product"]][:2]

    answers = save(site, frame, [first]), save(site, frame, [second], author="second")

    assert [answer.status_code for answer in answers] == [200, 409]
    assert [facing["box"] for facing in facings_of(site, frame)] == [first["box"]]


@pytest.mark.parametrize(
    ("label", "author", "cause"),
    [
        ({"box": [900, 900, 950, 950], "product": "Tea"}, "a", "no area"),
        ({"box": [0, 0, 2**40, 9], "product": "Tea"}, "a", "labels.0.box.2"),
        ({"box": [0, 0, 9, 9], "product": "4.6E+12"}, "a", "spreadsheet"),
        ({"box": [0, 0, 9, 9], "product": "Tea"}, " ", "author"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(site, frame, label, author, cause):
    answer = save(site, frame, [label], author=author)

    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert site.web.get(f"{frame.path}/labels").json()["revision"] == 0


def test_a_frame_shows_the_labels_that_were_confirmed_on_it(site, frame):
    first = facings_of(site, frame)[0]

    save(site, frame, [first | {"product": "Tea"}, {"box": [600, 440, 630, 470], "product": "Tea"}]).raise_for_status()

    shown = site.web.get(frame.path, params={"shelf": frame.camera.rpartition("/")[2]}).json()["facings"]
    assert [(facing["product"], facing["labelled"]) for facing in shown] == [("Tea", True)] * 2


def test_a_new_store_takes_the_uploaders_time_zone_and_a_known_one_keeps_its_own(site, still):
    name = f"IMG_{datetime.now(ZoneInfo('Asia/Tokyo')):%Y%m%d_%H%M%S}.jpg"

    for zone in ("Asia/Tokyo", "Europe/Paris"):
        query = {"file_name": name, "time_zone": zone}
        site.web.post("api/zones/frames/ginza/cam", params=query, content=still.photo).raise_for_status()

    assert site.library.stores.get("zones/ginza").time_zone == "Asia/Tokyo"


def test_adding_a_product_never_overwrites_one(site):
    details = [{"name": "Crackers", "id": "0044000031114"}, {"name": "Soap", "id": "044000031114"}]

    statuses = [site.web.post("api/adding/products", json=one).status_code for one in details]

    assert statuses == [200, 409]
    assert site.web.get("api/adding/products").json()["products"] == [["0044000031114", "Crackers", "", ""]]


def test_an_import_reports_each_bad_row_and_applies_all_or_nothing(site):
    def imported(text):
        return site.web.post("api/sheets/products/sheet", params={"file_name": "list.csv"}, content=text.encode())

    refused = imported("\ufeffid;name\n007;Tea\n4.6E+12;Jam\n4.7E+12;Oil\n")
    assert [fault[:5] for fault in refused.json()["faults"]] == ["row 3", "row 4"]
    assert site.web.get("api/sheets/products").json()["products"] == []

    imported("\ufeffid;name\n007;Tea\n").raise_for_status()
    assert site.web.get("api/sheets/products").json()["products"] == [["007", "Tea", "", ""]]


def test_why_this_name_gives_each_stages_part_and_the_nearest_examples(site, frame, still):
    site.label(frame.id, still.labels, frame.camera)
    site.settle()
    later = site.show(Scene().photo(pan=(0.002, 0)), 1, frame.camera).frame_id
    path = frame.path.replace(frame.id, later)

    facing = next(facing for facing in site.web.get(path).json()["facings"] if facing["labelled"])
    nearest = site.web.get(f"{path}/nearest", params={"box": ",".join(map(str, facing["box"]))}).json()["nearest"]

    best = facing["candidates"][0]
    assert best["product"] == facing["product"] == nearest[0]["product"]
    assert 0 < best["realgram"] < best["search"] <= 1
    assert nearest[0]["labelling"]


def test_the_worst_shelf_comes_first_and_staff_can_close_its_task(site):
    scene = Scene()
    site.stock_catalog("stock")
    site.settle()
    site.show(scene.photo(), 0, "stock/leeds/a-full")
    gone = scene.bay.slots[0].product
    for hour in range(4):
        site.show(scene.photo(), hour, "stock/leeds/b-short")
        if hour == 1:
            scene.sell_out(gone)

    shelves = site.web.get("api/stock/shelves").json()["shelves"]
    (task,) = (task for task in site.web.get("api/stock/tasks").json()["tasks"] if task["kind"] == "out of stock")
    ((figures,),) = site.web.get("api/stock/figures").json()["tables"]
    closing = {"reason": "none in stock", "author": "staff", "note": "due on Friday"}
    site.web.post(f"api/stock/tasks/{task['id'].removeprefix('stock/')}/close", json=closing).raise_for_status()

    assert [shelf["shelf"] for shelf in shelves] == ["stock/leeds/b-short", "stock/leeds/a-full"]
    assert gone.product_id in task["title"]
    assert 0 < figures["availability"]["value"] < 1
    assert gone.product_id in site.web.get("api/stock/figures.csv", params={"by": "product"}).text
    (closed,) = site.web.get("api/stock/tasks", params={"closed": True}).json()["tasks"]
    assert (closed["id"], closed["resolution"], closed["note"]) == (task["id"], "none in stock", "due on Friday")


def test_a_frame_becomes_the_planogram_until_that_is_removed(site, frame):
    shelf = f"api/default/shelves/{frame.camera.removeprefix('default/')}"

    site.web.post(f"{shelf}/planogram/frame", json={"author": "manager", "frame_id": frame.id}).raise_for_status()
    planned = site.web.get(shelf).json()["planogram"]
    site.web.post(f"{shelf}/planogram/remove", json={"author": "manager"}).raise_for_status()

    assert planned["positions"] > 10
    assert site.web.get(shelf).json()["planogram"] is None


def test_a_planogram_file_is_imported_and_a_rearrangement_is_recorded(site, frame):
    shelf, query = f"api/default/shelves/{frame.camera.removeprefix('default/')}", {"file_name": "p.csv", "author": "a"}

    answer = site.web.post(f"{shelf}/planogram/file", params=query, content=b"row,name,facings\n1,Caviar,3\n")
    site.web.post(f"{shelf}/rearranged").raise_for_status()

    assert answer.json() == {"unmatched": ["Caviar"]}
    assert site.web.get(shelf).json()["planogram"]["positions"] == 3
    (rearrangement,) = site.library.stores.get("default/leeds").rearrangements
    assert frame.camera.endswith(rearrangement.shelf)
