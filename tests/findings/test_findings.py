import pytest
from scenes import at
from sketches import SHELF

from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import ConflictError, InputError, NotFoundError, OutageError
from shelfsight.core.names import Address
from shelfsight.core.times import to_ms
from shelfsight.query.findings.silence import check_silence
from shelfsight.query.stage import QueryStage
from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM, RESOLUTION_FIXED, RESOLUTION_NONE_IN_STOCK
from shelfsight.v1.records_pb2 import OpeningSpan, ShelfOutline, Store
from shelfsight.v1.shelf_pb2 import Place

FULL = "aaaabbccdd"
NINE_TO_NOON = [OpeningSpan(opens=(24 * day + 9) * 60, closes=(24 * day + 12) * 60) for day in range(7)]


@pytest.fixture
def settled(sketch):
    assert sketch.show(FULL, times=2) == []
    return sketch


def test_a_product_runs_low_runs_out_and_is_restocked(settled):
    settled.library.catalog.set_details("default", "a", {"name": "Oat milk"})

    assert settled.show("_aaabbccdd", times=2) == []
    assert settled.show("__aabbccdd", times=2) == ["low stock a: open"]
    assert settled.show("___abbccdd", times=3) == ["low stock a: updated"]
    assert settled.show("____bbccdd") == []
    assert settled.show("____bbccdd", times=5) == ["low stock a: superseded", "out of stock a: open"]
    (task,) = settled.tasks()
    assert settled.show(FULL) == ["out of stock a: fixed"]

    assert (task.title, task.detail) == ("Restock Oat milk", "Row 1, positions 1-4: none of 4 facings left")
    assert (to_ms(task.first_seen), to_ms(task.opened_at), len(task.boxes)) == (at(4.5), at(5), 4)
    assert settled.query.tasks.get(task.id).closed_frame_id == settled.query.reviews.layout(SHELF).frame_id


@pytest.mark.parametrize(
    ("row", "quality"),
    [
        ("aaaa##ccdd", "ok"),
        ("aaaa..ccdd", "ok"),
        ("aaaa??ccdd", "ok"),
        ("", "dark"),
        ("", "blurred"),
        ("_" * 10, "frozen"),
    ],
)
def test_what_cannot_be_seen_is_never_short(settled, row, quality):
    assert not [news for news in settled.show(row, quality=quality, times=4) if "stock" in news]


def test_a_product_is_not_out_while_its_last_facing_is_hidden_and_stays_out_behind_a_shopper(settled):
    assert settled.show("aaaa_#ccdd", times=3) == ["low stock b: open"]
    assert settled.show("aaaa__ccdd", times=2)[-1] == "out of stock b: open"
    assert settled.show("aaaa##ccdd", times=2) + settled.show("", quality="dark") == []


def test_one_frame_of_bare_shelf_is_not_believed(settled):
    assert settled.show("aaaa__ccdd") + settled.show(FULL) + settled.show("aaaa__ccdd") == []


def test_gaps_keep_their_products_when_the_camera_is_nudged(settled):
    assert settled.show("aaaa__ccdd", shift=60, times=2) == ["out of stock b: open"]


def test_one_sure_frame_or_a_label_is_enough_to_expect_a_product(sketch):
    sketch.show("aabb??")
    event = sketch.event("aa____")
    event.shelves[0].state.places.extend(
        Place(track_id=f"first0,{column}?", product_id="c", label_id="1.1", hidden=True) for column in (4, 5)
    )
    QueryStage(sketch.query).handle(event)

    assert sketch.show("aa____") == ["out of stock b: open", "out of stock c: open"]


def test_a_stray_is_reported_until_it_has_gone(settled):
    assert settled.show("aaaabbxcdd") == []
    assert settled.show("aaaabbxcdd", times=3) == ["misplaced x: open"]
    assert settled.tasks()[0].detail == "Row 1, position 7: c belongs here"
    assert settled.show(FULL) == ["misplaced x: fixed"]


@pytest.mark.parametrize("row", ["aaaaxxccdd", "aaaaabccdd", "ddccbbaaaa"])
def test_what_staff_do_is_not_misplaced(settled, row):
    assert settled.show(row, times=4) == []


def test_a_pack_that_is_renamed_has_not_been_misplaced(settled):
    for _ in range(4):
        event = settled.event(FULL)
        event.frame.facings[0].product.product_id = "x"
        event.frame.facings[0].product.candidates.add(product_id="x", score=0.79)
        QueryStage(settled.query).handle(event)

    assert settled.news() == []


def test_unknown_packs_are_one_task_until_they_have_names(sketch):
    assert sketch.show("aa??cc", "?", times=5) == ["unknown product: open"]
    assert sketch.tasks()[0].title == "Label 2 unknown packs"
    assert sketch.show("aabbcc", "?") == ["unknown product: fixed"]


def test_a_planogram_names_a_gap_that_was_never_full_and_a_stray_that_was_always_there(sketch):
    sketch.plan(FULL)

    assert sketch.show("aaxa__ccdd", times=4) == ["out of stock b: open", "misplaced x: open"]


def test_differences_from_the_planogram_are_one_task(settled):
    settled.plan("aaaabbbccd")

    assert settled.show(FULL, times=4) == ["planogram mismatch: open"]
    assert settled.show("aaaabbbccd", times=3) == ["planogram mismatch: fixed"]


@pytest.mark.parametrize("planned", [False, True])
def test_a_rearranged_shelf_raises_no_flood(sketch, planned):
    if planned:
        sketch.plan(FULL, "eeffgghh")
    sketch.show(FULL, "eeffgghh", times=2)
    sketch.show(FULL, "__ffgghh", times=2)
    sketch.library.stores.mark_rearranged(Address.parse(SHELF), at(sketch.hour + 0.1))

    news = sketch.show("xa__yybbzz", "hhggwwff", times=5)

    assert news == ["out of stock e: superseded", *["planogram mismatch: open"] * planned]


def test_a_delisted_product_is_no_longer_awaited(settled):
    settled.library.catalog.set_details("default", "b", {"name": "Beans"})
    settled.show("aaaa__ccdd", times=2)
    settled.library.delist("default", "b")

    assert settled.show("aaaa__ccdd", times=3) == ["out of stock b: superseded"]


def test_a_task_that_staff_close_returns_only_after_a_fix(settled):
    settled.show("aaaa__ccdd", times=2)
    (task,), tasks = settled.tasks(), settled.query.tasks

    closed = tasks.close(task.id, RESOLUTION_NONE_IN_STOCK, "Sam", "Delivery on Friday")

    assert (closed.closed_by, closed.note) == ("Sam", "Delivery on Friday")
    assert tasks.close(task.id, RESOLUTION_NONE_IN_STOCK, "Sam") == closed
    with pytest.raises(ConflictError, match="already closed, as none in stock"):
        tasks.close(task.id, RESOLUTION_FALSE_ALARM, "Kim")
    assert settled.show("aaaa__ccdd", times=3) + settled.show(FULL) == ["out of stock b: none in stock"]
    assert settled.show("aaaa__ccdd", times=2) == ["out of stock b: open"]
    assert [one.id for one in tasks.closed("default")] == [task.id]


def test_a_false_alarm_teaches_the_shelf(settled):
    settled.show("aaaabbxcdd", times=2)
    (task,), tasks = settled.tasks(), settled.query.tasks
    for reason in (RESOLUTION_NONE_IN_STOCK, RESOLUTION_FIXED):
        with pytest.raises(InputError, match="reason"):
            tasks.close(task.id, reason, "Sam")
    with pytest.raises(NotFoundError):
        tasks.close("leeds/nothing", RESOLUTION_FALSE_ALARM, "Sam")

    tasks.close(task.id, RESOLUTION_FALSE_ALARM, "Sam")

    assert settled.show("aaaabbxcdd", times=2) == ["misplaced x: false alarm"]
    assert settled.show("aaaabb_cdd", times=2) == ["out of stock x: open"]


def test_darkness_is_trouble_only_in_opening_hours(settled):
    settled.library.stores.describe(Store(id="default/leeds", opening_hours=NINE_TO_NOON))

    assert settled.show("", quality="dark", hour=3) + settled.show("", quality="dark", times=5) == []
    assert settled.show("", quality="dark", hour=24) == []
    assert settled.show("", quality="dark", times=2) == ["camera dark: open"]
    assert settled.show(FULL) == ["camera dark: fixed"]


@pytest.mark.parametrize(("rows", "quality"), [([""], "smeared"), (["#" * 16] * 4, "ok")])
def test_a_view_that_stays_blocked_is_trouble(settled, rows, quality):
    assert settled.show(*rows, quality=quality, times=2) + settled.show(FULL) == []
    assert settled.show(*rows, quality=quality, times=5) == ["camera blocked: open"]
    assert settled.show(FULL) == ["camera blocked: fixed"]


def test_a_moved_camera_raises_nothing_else(settled):
    settled.plan(FULL)
    settled.show("", quality="moved")

    assert settled.show("xx__yyzzww", view="wall", times=4) == ["camera moved: open"]
    assert settled.show(FULL, view="back again", times=4) == ["camera moved: fixed"]


def test_silence_counts_only_opening_time(settled):
    stores = settled.library.stores
    stores.describe(Store(id="default/leeds", opening_hours=NINE_TO_NOON))
    settled.show(FULL, hour=2.5)

    def check(hour, since=0):
        check_silence(settled.query.reviews, stores, at(hour), 100, since)
        return settled.news()

    assert check(25) + check(26, since=at(25)) == []
    assert check(25.5) + check(26) == ["camera silent: open"]
    assert settled.show(FULL, hour=26) == ["camera silent: fixed"]
    stores.describe(Store(id="default/leeds", outlines=[ShelfOutline(shelf="dairy", camera="cam")]))
    assert (check(100), settled.query.reviews.overviews("default")) == ([], [])


def test_repeated_and_late_frames_raise_nothing(settled):
    stage, events = QueryStage(settled.query), [settled.event("aaaa__ccdd") for _ in range(2)]

    for event in (events[0], events[0]):
        stage.handle(event)
    assert settled.news() == []
    for event in (events[1], events[1], events[0], settled.event(FULL, hour=1.2)):
        stage.handle(event)

    assert settled.news() == ["out of stock b: open"]
    assert len(settled.query.results.frames(SHELF, at(0), at(2))) == 5


def test_an_event_that_an_outage_cut_off_is_published_once(settled, monkeypatch):
    def fail(*_):
        raise OutageError("no disk")

    settled.show("aaaa__ccdd")
    event = settled.event("aaaa__ccdd")
    with monkeypatch.context() as patch:
        patch.setattr(settled.query.reviews.log, "append", fail)
        with pytest.raises(OutageError):
            QueryStage(settled.query).handle(event)

    QueryStage(settled.query).handle(event)

    assert settled.show("aaaa__ccdd") == ["out of stock b: open"]


def test_a_lost_state_comes_back_from_the_records_with_other_view_pixels(settled):
    settled.show("aaaa__ccdd", times=2)
    before = settled.tasks()
    settled.restart(SqliteState())
    again = settled.event("aaaa__ccdd", hour=settled.hour, view="rebuilt")
    again.restoring, again.frame.placement.to_view[2] = True, 75

    settled.query.reviews.restore()
    QueryStage(settled.query).handle(again)

    assert settled.tasks() == before
    for _ in range(2):
        event = settled.event("aaaa____dd", view="rebuilt")
        event.frame.placement.to_view[2] = 75
        QueryStage(settled.query).handle(event)
    assert settled.news() == ["out of stock c: open"]
