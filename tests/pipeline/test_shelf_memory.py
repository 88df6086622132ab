"""Frames in over gRPC, and a steady picture of the shelf out."""

import cv2
import numpy as np
import pytest
from installation import CAMERA
from scenes import Scene, at, jpeg

from shelfsight.core.names import Address
from shelfsight.core.times import to_ms, to_timestamp
from shelfsight.v1 import shelf_pb2 as shelf
from shelfsight.v1.records_pb2 import ShelfOutline, Store


@pytest.fixture
def scene(live):
    scene = Scene()
    live.stock_catalog()
    live.settle()
    scene.first = live.show(scene.photo(), 0)
    return scene


def news(live):
    return [change for change in live.changes() if change.cause != shelf.CAUSE_NEW_VIEW]


def ids(state):
    return [place.track_id for place in state.places]


def test_names_hold_through_changing_light_and_a_nudge(live, scene):
    assert scene.names(scene.first) == scene.truth.product_ids

    for hour, pan in enumerate([(0, 0), (0.03, 0.01), (0.03, 0.01)], 1):
        state = live.show(scene.photo(pan=pan), hour)

        assert scene.names(state) == scene.truth.product_ids
        assert ids(state) == ids(scene.first)
    assert news(live) == []


def test_a_look_alike_swapped_in_is_noticed_despite_a_label(live, scene):
    live.label(scene.first.frame_id, scene.labels())
    live.show(scene.photo(), 1)
    slot = scene.bay.slots[1]
    was = slot.product.product_id
    scene.bay.change_flavour([slot])

    state = live.show(scene.photo(), 2)

    assert scene.names(state) == scene.truth.product_ids
    ((kind, cause, old, new),) = [(c.kind, c.cause, c.previous_product_id, c.product_id) for c in news(live)]
    assert (kind, cause, old, new) == (shelf.CHANGE_KIND_REPLACED, shelf.CAUSE_SEEN, was, slot.product.product_id)


def test_places_behind_a_person_keep_their_state(live, scene):
    for hour in (1, 2, 3):
        blocked = live.show(scene.photo(person_at=200), hour)

        assert sum(place.hidden for place in blocked.places) >= 4
        assert scene.names(blocked) == scene.truth.product_ids
    after = live.show(scene.photo(), 4)

    assert ids(after) == ids(scene.first)
    assert not any(place.hidden for place in after.places)
    assert news(live) == []


def test_a_pack_is_gone_once_bare_shelf_has_been_seen_twice(live, scene):
    sold_out = scene.bay.rows[1][2:5]
    for slot in sold_out * 6:
        scene.bay.sell(slot)

    once, twice = live.show(scene.photo(), 1), live.show(scene.photo(), 2)

    assert sum(place.hidden for place in once.places) == 3
    assert len(twice.places) == len(scene.first.places) - 3
    assert twice.gaps
    assert [(c.kind, c.previous_product_id) for c in news(live)] == [
        (shelf.CHANGE_KIND_GONE, slot.product.product_id) for slot in sold_out
    ]


@pytest.mark.parametrize(
    ("spoil", "quality"),
    [
        (lambda pixels: pixels // 12, shelf.QUALITY_DARK),
        (lambda pixels: cv2.convertScaleAbs(pixels, alpha=9, beta=120), shelf.QUALITY_BLOWN_OUT),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 4), shelf.QUALITY_BLURRED),
        (lambda pixels: np.full_like(pixels, 120), shelf.QUALITY_BLURRED),
        (lambda pixels: cv2.blur(pixels, (31, 1)), shelf.QUALITY_SMEARED),
        (
            lambda pixels: np.hstack([cv2.GaussianBlur(pixels, (0, 0), 6)[:, :400], pixels[:, 400:]]),
            shelf.QUALITY_SMEARED,
        ),
        (lambda _: Scene(7).pixels()[::-1], shelf.QUALITY_MOVED),
    ],
    ids=["dark", "blown out", "blurred", "covered", "shaken", "greasy", "moved"],
)
def test_a_bad_frame_never_looks_like_an_empty_shelf(live, scene, spoil, quality):
    state = live.show(jpeg(spoil(scene.pixels())), 1)

    assert state.quality == quality
    assert ids(state) == ids(scene.first)
    assert all(place.hidden for place in state.places)
    assert to_ms(state.observed_at) == at(0)
    assert live.show(scene.photo(), 2).quality == shelf.QUALITY_OK
    assert news(live) == []


def test_a_frozen_camera_is_no_news(live, scene):
    photo = scene.photo()
    live.show(photo, 1)

    state = live.show(photo, 2)

    assert (state.quality, to_ms(state.observed_at)) == (shelf.QUALITY_FROZEN, at(1))


def test_a_camera_that_points_elsewhere_starts_a_new_view(live, scene):
    live.label(scene.first.frame_id, scene.labels())
    elsewhere = Scene(7)

    live.show(elsewhere.photo(), 1)
    state = live.show(elsewhere.photo(), 2)

    assert elsewhere.names(state) == elsewhere.truth.product_ids
    assert not any(place.label_id for place in state.places)
    assert news(live) == []


def test_repeated_and_late_frames_leave_the_present_alone_and_fill_in_history(live, scene):
    product = scene.bay.slots[0].product.product_id
    usual = scene.truth.product_ids.count(product)
    newest = scene.photo()
    present, changes = live.show(newest, 4), live.changes()
    scene.bay.change_flavour(scene.bay.slots[:1])
    late = scene.photo()

    for photo, hour in ((newest, 4), (late, 2), (newest, 4), (late, 2)):
        assert live.show(photo, hour) == present

    assert live.changes() == changes
    runs = [(one.facings, to_ms(one.first_seen)) for one in live.history(product_id=product)]
    assert runs == [(usual, at(0)), (usual - 1, at(2)), (usual, at(4))]


def test_a_frame_from_the_future_is_set_aside_and_the_camera_carries_on(live, scene):
    event = live.library.frames.keep(Address.parse(CAMERA), "next.jpg", scene.photo(), (at(10**6), 1))
    live.library.inbox.announce(event)
    live.upload(scene.photo(), 1)
    live.settle()

    (letter,) = live.library.dead_letters.all()
    assert "next.jpg" in letter.reason
    assert "clock" in letter.reason
    assert to_ms(live.shelf().captured_at) == at(1)


def test_rearranging_cuts_off_labels_and_tracks(live, scene):
    live.label(scene.first.frame_id, scene.labels())
    live.library.stores.mark_rearranged(Address.parse(CAMERA), at(0.5))
    scene.bay.rearrange(scene.bay.rows[0])

    state = live.show(scene.photo(), 1)

    assert scene.names(state) == scene.truth.product_ids
    assert not set(ids(state)) & set(ids(scene.first))
    assert not any(place.label_id for place in state.places)
    assert {change.cause for change in news(live)} == {shelf.CAUSE_REARRANGED}


def test_outlines_split_a_view_follow_a_nudge_and_outlive_their_camera(live):
    scene = Scene()
    left, top_right = [0, 0, 0.5, 0, 0.5, 1, 0, 1], [0.5, 0, 1, 0, 1, 0.4, 0.5, 0.4]
    outlines = [
        ShelfOutline(shelf="left", camera="cam", polygon=left),
        ShelfOutline(shelf="top", camera="cam", polygon=top_right),
    ]
    outlines.append(ShelfOutline(shelf="left", camera="new", polygon=left, since=to_timestamp(at(1.5))))
    live.library.stores.describe(Store(id="default/leeds", outlines=outlines))
    live.stock_catalog()
    live.settle()
    x, y = ((scene.truth.boxes[:, :2] + scene.truth.boxes[:, 2:]) / 2 / (640, 480)).T

    first = live.show(scene.photo(), 0, shelf="leeds/left")
    assert len(first.places) == np.sum(x < 0.5)
    assert len(live.shelf("leeds/top").places) == np.sum((x > 0.5) & (y < 0.4))
    assert ids(live.show(scene.photo(pan=(0.035, 0)), 1, shelf="leeds/left")) == ids(first)

    replaced = live.show(scene.photo(), 2, "leeds/new", shelf="leeds/left")
    assert replaced.camera == "default/leeds/new"
    assert live.show(scene.photo(), 3, shelf="leeds/left") == replaced
    assert {(to_ms(one.first_seen), to_ms(one.last_seen)) for one in live.history("leeds/left")} == {(at(0), at(2))}
