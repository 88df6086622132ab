"""A label's way to the search space, the history and the tracks, and back out."""

import grpc
import pytest
from installation import CAMERA
from scenes import Scene, families

from shelfsight.core.updates import read
from shelfsight.realgram.stage import history_key
from shelfsight.v1 import query_pb2
from shelfsight.v1 import shelf_pb2 as shelf
from shelfsight.v1.state_pb2 import LabelHistory


def mentioned(live, photo, company="default"):
    found = live.query.Recognize(query_pb2.RecognizeRequest(company=company, photo=photo)).recognition
    return {candidate.product_id for product in found.products for candidate in product.candidates}


def in_history(live):
    history = read(live.system.state, history_key(CAMERA), LabelHistory)
    return {name for labelling in history.labellings for name in labelling.product_ids}


def test_a_new_store_learns_from_its_first_labelling(live):
    scene = Scene()
    first = live.show(scene.photo(), 0)
    assert set(scene.names(first)) == {""}

    live.label(first.frame_id, scene.labels())
    live.settle()
    assert scene.names(live.shelf()) == scene.truth.product_ids
    assert {(c.kind, c.cause) for c in live.changes()[len(first.places) :]} == {
        (shelf.CHANGE_KIND_RENAMED, shelf.CAUSE_LABEL)
    }

    for row in scene.bay.rows:
        scene.bay.rearrange(row)
    live.show(scene.photo(), 1)
    state = live.show(scene.photo(), 2)
    # A few packs now show only in part, and the ranker may take those for products that it does not know.
    unnamed = [name for name, true in zip(scene.names(state), scene.truth.product_ids, strict=True) if name != true]
    assert set(unnamed) <= {""}
    assert len(unnamed) < 0.1 * len(scene.truth.boxes)


def test_correcting_and_removing_a_label_undoes_it_everywhere(live):
    scene = Scene()
    live.stock_catalog()
    first = live.show(scene.photo(), 0)
    (label, *_), truth = scene.labels(), scene.truth.product_ids[0]
    label.product_id = "Mistake"

    (stored,) = live.label(first.frame_id, [label]).labels
    assert scene.names(live.show(scene.photo(), 1))[0] == "Mistake"
    assert in_history(live) == {"Mistake"}

    live.library.labellings.correct("default", stored.id, "Another", "tester")
    live.settle()
    assert scene.names(live.shelf())[0] == "Another"
    assert in_history(live) == {"Another"}
    assert mentioned(live, scene.photo()) & {"Mistake", "Another"} == {"Another"}

    live.library.labellings.remove("default", stored.id)
    live.settle()
    assert not {place.product_id for place in live.shelf().places} & {"Mistake", "Another"}
    assert in_history(live) == set()
    assert not mentioned(live, scene.photo()) & {"Mistake", "Another"}
    assert scene.names(live.show(scene.photo(), 2))[0] == truth


def test_a_late_label_holds_only_the_packs_that_have_not_been_swapped_since(live):
    scene = Scene()
    live.stock_catalog()
    live.settle()
    first, labels = live.show(scene.photo(), 0), scene.labels()
    scene.bay.change_flavour(scene.bay.slots[:1])
    live.show(scene.photo(), 1)

    live.label(first.frame_id, labels)
    live.settle()

    assert scene.names(live.shelf()) == scene.truth.product_ids
    assert sum(not place.label_id for place in live.shelf().places) == 1


def test_a_product_labelled_in_one_store_is_known_in_another_beside_its_look_alike(live):
    leeds, york = Scene(1), Scene(2)
    newcomer, look_alike, _ = next(family for family in families() if family[0].product_id in york.truth.product_ids)
    pair = next(
        slots for row in york.bay.rows if len(slots := [s for s in row if s.product.shape == newcomer.shape]) > 1
    )
    york.bay.change_flavour(pair[:1], newcomer)
    york.bay.change_flavour(pair[1:2], look_alike)
    leeds.bay.change_flavour([slot for slot in leeds.bay.slots if slot.product.shape == newcomer.shape][:2], newcomer)
    others = {product.product_id for family in families() for product in family} - {newcomer.product_id}
    live.label(live.upload(york.photo(), 0, "york/cam"), york.labels(only=others), "york/cam")
    assert newcomer.product_id not in york.names(live.show(york.photo(), 1, "york/cam"))

    live.label(live.upload(leeds.photo(), 1), leeds.labels(only={newcomer.product_id}))
    live.settle()

    assert york.names(live.show(york.photo(), 2, "york/cam")) == york.truth.product_ids


def test_companies_never_see_each_other(live):
    scene = Scene()
    live.stock_catalog("acme")
    live.label(live.upload(scene.photo(), 0, "acme/leeds/cam"), scene.labels(), "acme/leeds/cam")
    live.settle()

    state = live.show(scene.photo(), 1, "rival/leeds/cam")

    assert set(scene.names(state)) == {""}
    assert mentioned(live, scene.photo(), "rival") == set()
    assert mentioned(live, scene.photo(), "acme")
    assert {change.shelf for change in live.changes(company="rival")} == {"rival/leeds/cam"}
    wanted = query_pb2.FindProductRequest(company="rival", product_id=scene.truth.product_ids[0])
    assert not live.query.FindProduct(wanted).shelves


def test_two_labellers_do_not_overwrite_each_other(live):
    scene = Scene()
    frame_id, labels = live.upload(scene.photo(), 0), scene.labels()
    first = live.label(frame_id, labels[:3])

    with pytest.raises(grpc.RpcError) as refused:
        live.label(frame_id, labels[3:])
    repeated, merged = live.label(frame_id, labels[:3]), live.label(frame_id, labels, base_revision=1)

    assert refused.value.code() == grpc.StatusCode.ABORTED
    assert repeated == first
    assert (merged.revision, merged.labels[:3]) == (2, first.labels[:])
    assert len(live.system.blobs.keys("revisions/labellings")) == 1


def test_delisting_and_merging_reach_labels_and_pack_shots_and_can_be_undone(live):
    scene = Scene()
    live.stock_catalog()
    live.label(live.show(scene.photo(), 0).frame_id, scene.labels())
    name, expected = scene.truth.product_ids[0], scene.truth.product_ids

    live.library.merge("default", name, "0044000031114")
    renamed = scene.names(live.show(scene.photo(), 1))
    assert renamed == ["0044000031114" if one == name else one for one in expected]
    assert name not in mentioned(live, scene.photo())

    live.library.delist("default", "044000031114")
    assert not {name, "0044000031114"} & {*scene.names(live.show(scene.photo(), 2)), *mentioned(live, scene.photo())}

    live.library.restore("default", name)
    live.settle()
    assert scene.names(live.show(scene.photo(), 3)) == expected
