"""The review queue and the shortlist of wrong labels, through the command line."""

import pytest
from installation import CAMERA
from PIL import Image
from scenes import Scene

from shelfsight.core.geometry import as_boxes, ious
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL


@pytest.fixture
def review(shelfsight, live):
    def run(*arguments):
        result = shelfsight("review", *arguments, "--data-dir", live.system.settings.data_dir)
        live.settle()
        return result

    return run


def true_names(scene, question):
    boxes = as_boxes([facing["box"] for facing in question["facings"]])
    return [scene.truth.product_ids[position] for position in ious(boxes, scene.truth.boxes).argmax(1)]


def test_a_new_store_starts_from_nothing_by_naming_each_group_once(live, review, tmp_path):
    scene = Scene()
    live.show(scene.photo(), 0)

    questions = review("queue", "--json", "--limit", 50, "--draw", tmp_path / "groups").photos

    assert {question["reason"] for question in questions} == {"unknown"}
    assert len(questions) < 0.5 * len(scene.truth.boxes)
    assert all(len(set(true_names(scene, question))) == 1 for question in questions)
    assert [one["worth"] for one in questions] == sorted((len(one["facings"]) for one in questions), reverse=True)
    assert Image.open(tmp_path / f"groups/{questions[0]['id']}.jpg").width > 300
    for question in questions:
        assert review("name", question["id"], true_names(scene, question)[0]).exit_code == 0
    assert scene.names(live.show(scene.photo(), 1)) == scene.truth.product_ids
    assert review("queue").stderr == "Nothing is in doubt.\n"


def test_a_product_outside_the_catalogue_leads_the_queue_until_it_is_settled(live, review):
    scene = Scene()
    brand = scene.truth.product_ids[0].split()[0]
    live.stock_catalog(without=[name for name in scene.truth.product_ids if name.startswith(brand)])
    live.show(scene.photo(), 0)

    first, second, *_ = review("queue", "--json").photos
    assert (first["reason"], true_names(scene, first)[0].split()[0]) == ("unknown", brand)
    assert "this group has" in review("name", first["id"], "new", "--without", 99).stderr
    review("name", first["id"], "new", "--without", 1)
    review("dismiss", second["id"])

    (labelling,) = live.library.labellings.all("default")
    assert len(labelling.labels) == len(first["facings"]) - 1
    assert not {first["id"], second["id"]} & {question["id"] for question in review("queue", "--json").photos}
    assert "not in the queue" in review("name", first["id"], "new").stderr
    assert review("queue", "--json", "--company", "rival").photos == []


def test_a_wrong_label_is_listed_and_stays_until_a_person_decides(live, review):
    scene = Scene()
    live.stock_catalog()
    frame_id, labels = live.show(scene.photo(), 0).frame_id, scene.labels()
    right = labels[0].product_id
    labels[0].product_id = next(name for name in scene.truth.product_ids if name.split()[0] != right.split()[0])
    wrong = live.label(frame_id, labels).labels[0]
    live.settle()

    assert [(one["label"], one["looks_like"]) for one in review("suspects", "--json").photos] == [(wrong.id, right)]
    assert scene.names(live.shelf())[0] == wrong.product_id

    review("keep", wrong.id)
    assert review("suspects", "--json").photos == []
    assert scene.names(live.show(scene.photo(), 30))[0] == wrong.product_id


def test_agreement_counts_only_photos_that_had_pre_labels_and_says_that_it_flatters(live, review):
    scene = Scene()
    live.label(live.show(scene.photo(), 0).frame_id, scene.labels())
    assert "No photo has been labelled from pre-labels" in review("agreement").stderr

    frame_id, labels = live.show(scene.photo(), 1).frame_id, scene.labels()[:10]
    for label in labels[1:]:
        label.origin = ORIGIN_ACCEPTED_PRE_LABEL
    live.label(frame_id, labels)

    assert review("agreement").stdout.startswith("90.0% of 10 labels were left unchanged. It flatters")


def test_the_nearest_examples_are_labelled_crops_and_pack_shots_of_the_product(live):
    scene = Scene()
    live.stock_catalog()
    frame_id = live.show(scene.photo(), 0).frame_id
    live.label(frame_id, scene.labels()[:1])
    live.settle()
    box = tuple(scene.truth.boxes[0].round().astype(int).tolist())

    crop, shot, *_ = live.system.review.nearest("default", CAMERA, frame_id, box)

    assert [(one.product_id, one.box) for one in (crop, shot)] == [
        (scene.truth.product_ids[0], one) for one in (box, None)
    ]
