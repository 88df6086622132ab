from random import Random
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED, Label
from shelfsight.web.shapes import box_message, corners

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def photo(scene):
    return scene.photo()


@pytest.fixture
def frame(site, photo, visit, request):
    camera = f"leeds/{request.node.name[:60]}"
    frame_id = site.show(photo, 0, f"default/{camera}").frame_id
    answer = site.web.get(f"api/default/frames/{camera}/{frame_id}/labels").json()

    def opened(**options):
        user = visit(f"{site.web.base_url}#/default/label/{camera}/{frame_id}", **options)
        user.sees("On this frame")
        return user

    def saved():
        (labelling,) = (one for one in site.library.labellings.all("default") if one.camera == answer["camera"])
        return {corners(label.box): label for label in labelling.labels}

    named = [facing | {"box": tuple(facing["box"])} for facing in answer["facings"] if facing["product"]]
    yield SimpleNamespace(answer=answer, named=named, opened=opened, saved=saved)
    site.withdraw_labels()
    site.settle()


def confirms(user):
    user.presses("Enter")
    user.sees("Confirmed", "#toasts")


def test_the_photo_is_never_placed_before_its_stage_is_measured(frame):
    """It would have no size for a moment, and a click aimed at a pack would miss."""
    user = frame.opened()
    user.page.add_init_script("""
        window.placings = [];
        new MutationObserver((changes) => placings.push(...changes.map((change) => change.target.style.transform)))
            .observe(document, { subtree: true, attributeFilter: ["style"] });
    """)
    user.page.reload()

    expect(user.page.locator(".stage > img[style*=transform]")).to_be_visible()

    scales = [placing for placing in user.page.evaluate("placings") if "scale" in placing]
    assert scales
    assert not [placing for placing in scales if "scale(0)" in placing]


def test_five_wrong_pre_labels_take_at_most_twenty_keystrokes(frame):
    """The hard case: they are scattered, and so confident that nothing marks them as doubtful."""
    wrong = Random(1).sample([facing for facing in frame.answer["facings"] if facing["product"]], 5)
    right = {tuple(facing["box"]): facing["product"] for facing in wrong}
    for facing in wrong:
        facing["candidates"].reverse()
        facing.update(product=facing["candidates"][0], suggested=facing["candidates"][0], confidence=0.99)
    user = frame.opened()
    user.page.route("**/labels", lambda route: route.fulfill(json=frame.answer), times=1)
    user.page.reload()
    user.sees("On this frame")

    user.presses("f")
    for box, product in right.items():
        user.presses(*user.reads_code(box))
        user.presses(user.page.locator(".candidate", has_text=product).locator("kbd").inner_text())
    confirms(user)

    keystrokes, saved = user.page.evaluate("keystrokes"), frame.saved()
    print(f"{keystrokes} keystrokes")
    assert keystrokes <= 20
    assert {box: label.product_id for box, label in saved.items() if label.origin == ORIGIN_TYPED} == right
    assert sum(label.origin == ORIGIN_ACCEPTED_PRE_LABEL for label in saved.values()) == len(frame.named) - 5
    user.opens("Review")
    user.sees(f"of {len(saved)} labels were pre-labels that the labeller left unchanged. It flatters", ".agreement")


def test_a_run_is_named_at_once_from_a_search(frame):
    pairs = zip(frame.named, frame.named[1:], strict=False)
    first, second = next(pair for pair in pairs if pair[0]["product"] == pair[1]["product"])
    other = next(facing["product"] for facing in frame.named if facing["product"] != first["product"])
    user = frame.opened()

    user.picks(first["box"])
    user.presses("r", "/")
    user.page.keyboard.type(" ".join(reversed(other.upper().split())))
    user.presses("Enter")
    user.sees(other, ".subject")
    confirms(user)

    typed = {box: label.product_id for box, label in frame.saved().items() if label.origin == ORIGIN_TYPED}
    assert typed[first["box"]] == typed[second["box"]] == other
    assert len(typed) <= sum(facing["product"] == first["product"] for facing in frame.named)


def test_boxes_are_drawn_moved_deleted_and_undone_and_a_reload_loses_nothing(frame):
    moved, deleted, spared = (facing["box"] for facing in frame.named[:3])
    user = frame.opened()

    stage = user.page.locator(".stage").bounding_box()
    user.picks(moved)
    user.presses("2")
    user.sees("Draft kept")
    assert user.page.locator(".stage").bounding_box() == stage, "the photo moved under the pointer"
    user.drags((moved[0] + 15, moved[1] + 15), (moved[0] + 21, moved[1] + 19))
    user.presses("b")
    user.drags((600, 440), (630, 470))
    user.presses("1")
    for box in (deleted, spared):
        user.picks(box)
        user.presses("Delete")
    user.presses("Control+z")
    user.page.reload()
    user.sees("Draft kept")
    confirms(user)

    saved, runner_up = frame.saved(), frame.named[0]["candidates"][1]
    assert saved[moved[0] + 6, moved[1] + 4, moved[2] + 6, moved[3] + 4].product_id == runner_up
    assert saved[600, 440, 630, 470].product_id == runner_up
    assert [box in saved for box in (moved, deleted, spared)] == [False, False, True]
    expect(user.page.locator(".drafts")).to_have_count(0)


def test_boxes_are_selected_copied_moved_and_resized_by_keyboard(frame):
    first, second = frame.named[:2]
    left, top, right, bottom = first["box"]
    user = frame.opened()

    user.picks(first["box"])
    user.presses("Shift+ArrowRight")
    user.sees("2 boxes selected")
    user.presses("Escape")
    user.picks(second["box"])
    user.presses("Delete", "Control+z", "Control+Shift+z")
    user.picks(first["box"])
    user.presses("d", "Alt+ArrowDown", "Alt+Shift+ArrowLeft")
    confirms(user)

    ((box, copy),) = ((box, label) for box, label in frame.saved().items() if label.origin == ORIGIN_TYPED)
    assert (copy.product_id, box[0]) == (first["product"], right)
    assert box[1] - top == box[3] - bottom > 0
    assert box[2] - box[0] < right - left
    assert second["box"] not in frame.saved()


def test_two_labellers_keep_each_others_work_and_settle_where_they_differ(frame):
    disputed, theirs, mine = frame.named[:3]
    first, second = frame.opened(author="first"), frame.opened(author="second")
    for user, own, key in ((first, theirs, "2"), (second, mine, "3")):
        for facing in (disputed, own):
            user.picks(facing["box"])
            user.presses(key)
    confirms(first)

    second.presses("Enter")
    second.sees("You differ on 1 box", "dialog")
    second.clicks("OK")
    second.presses("Enter")
    second.sees("first has saved this as", ".notice")
    assert frame.saved()[disputed["box"]].author == "first"
    second.page.locator(".candidate", has_text=disputed["candidates"][2]).click()
    confirms(second)

    saved = [frame.saved()[facing["box"]] for facing in (disputed, theirs, mine)]
    assert [(label.product_id, label.author) for label in saved] == [
        (disputed["candidates"][2], "second"),
        (theirs["candidates"][1], "first"),
        (mine["candidates"][2], "second"),
    ]


def test_any_of_a_thousand_boxes_can_be_reached_and_saved(site, frame):
    boxes = [(16 * column, 19 * row, 16 * column + 15, 19 * row + 18) for row in range(25) for column in range(40)]
    labels = [Label(box=box_message(box), product_id="Tea") for box in boxes]
    # Delisted, the product teaches nothing, so the stages need not embed 1,000 crops.
    site.library.catalog.set_details("default", "Tea", {})
    site.library.delist("default", "Tea")
    site.label(frame.answer["frame_id"], labels, frame.answer["camera"])
    user = frame.opened()

    user.presses("f")
    for box in (boxes[0], boxes[555], boxes[-1]):
        user.presses(*user.reads_code(box), "Delete")
    confirms(user)

    assert set(boxes) - set(frame.saved()) == {boxes[0], boxes[555], boxes[-1]}
