import threading

import pytest
from installation import Live
from prometheus_client import REGISTRY
from scenes import Scene, families, jpeg
from servers.process import eventually

from shelfsight.adapters.memory_bus import MemoryBus
from shelfsight.app.monitoring.frames import CountingFrames
from shelfsight.app.monitoring.surveys import surveys
from shelfsight.app.routines import Routine, repeating
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import OutageError
from shelfsight.core.ports import Message
from shelfsight.core.settings import Settings
from shelfsight.core.times import DAY_MS, system_clock, to_timestamp
from shelfsight.review.questions import doubts_in
from shelfsight.tracking.stage import track_ledger
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL
from shelfsight.v1.shelf_pb2 import QUALITY_OK, Place, ShelfState

CAMERA, STORE = "counted/leeds/cam", {"company": "counted", "store": "leeds"}


def value(name, /, **labels):
    return REGISTRY.get_sample_value(f"shelfsight_{name}", labels)


def monitored(folder):
    return Settings(data_dir=folder, listen="127.0.0.1:0", monitoring={"listen": "127.0.0.1:0"})


def survey(system):
    for routine in surveys(system, list(Service)):
        routine.work()


@pytest.fixture(scope="module")
def traded(tmp_path_factory):
    """One camera sees a product sell out, and a product that the catalogue lacks. Another goes dark."""
    with Live(monitored(tmp_path_factory.mktemp("data"))) as live:
        scene, other = Scene(), Scene(2)
        live.stock_catalog("counted", without={product.product_id for product in families()[3]})
        frame_id = live.show(scene.photo(), 0, CAMERA).frame_id
        labels = scene.labels(only={product.product_id for family in families()[:3] for product in family})
        for label in labels[2:]:
            label.origin = ORIGIN_ACCEPTED_PRE_LABEL
        live.label(frame_id, labels, CAMERA)
        for hour in range(1, 7):
            if hour == 3:
                scene.sell_out(next(one.product for one in scene.bay.slots if one.product in families()[0]))
            live.show(scene.photo(), hour, CAMERA)
        for hour, divisor in enumerate((1, 40, 40, 40)):
            live.show(jpeg(other.pixels() // divisor), hour, "counted/leeds/dim")
        live.labelled = len(labels)
        yield live


def test_frames_are_counted_by_quality(traded):
    assert [value("frames_total", company="counted", quality=one) for one in ("ok", "dark", "moved")] == [8, 3, 0]
    assert value("facings_total", company="counted", naming="named") > 8 * 5


def test_a_process_that_handled_no_frame_reports_the_stores_as_they_are(traded):
    restarted = System(traded.system.settings)
    ledger = track_ledger(restarted.state)
    doubts = len(list(doubts_in(CAMERA, ledger.memory(CAMERA))))

    survey(restarted)

    shelves = restarted.query.reviews.overviews("counted")
    assert value("products", **STORE, stock="present") == sum(one.present_products for one in shelves) > 0
    assert value("products", **STORE, stock="missing") == value("open_findings", **STORE, kind="out_of_stock") >= 1
    assert [value("cameras", **STORE, health=one) for one in ("ok", "dark", "silent")] == [1, 1, 0]
    assert value("review_backlog_facings", **STORE) == doubts > 0
    assert value("pre_labels", company="counted", fate="changed") == 2
    assert value("pre_labels", company="counted", fate="unchanged") == traded.labelled - 2


def test_old_labels_and_figures_that_cannot_be_measured_go(traded, monkeypatch):
    later = System(traded.system.settings, lambda: system_clock() + 8 * DAY_MS)
    survey(later)
    assert value("pre_labels", company="counted", fate="changed") is None
    assert value("cameras", **STORE, health="ok") == 1

    def away():
        raise OutageError("Redis")

    monkeypatch.setattr(later.query.reviews, "companies", away)
    with pytest.raises(OutageError):
        survey(later)
    assert value("cameras", **STORE, health="ok") is None


def test_flicker_is_a_new_name_on_a_track_seen_twice_running_and_a_repeat_adds_none(tmp_path):
    system = System(monitored(tmp_path))
    stage = CountingFrames(system.query.shelves, system.query.shelves, system.clock)

    for minute, names in ((1, "ab-d"), (2, "axyd"), (2, "axyd"), (3, "axy-")):
        common = {"captured_at": to_timestamp(minute * 60_000), "quality": QUALITY_OK, "width": 99, "height": 99}
        box = {"right": 9, "bottom": 9}
        places = [Place(track_id=str(n), product_id=one, hidden=one == "-", box=box) for n, one in enumerate(names)]
        state = ShelfState(shelf="jumpy/a/b", camera="jumpy/a/b", frame_id=str(minute), places=places, **common)
        frame = Frame(id=str(minute), **common)
        stage.handle(Event(id=frame.id, company="jumpy", camera=state.camera, frame=frame, shelves=[{"state": state}]))

    assert [value("followed_facings_total", company="jumpy", name=one) for one in ("kept", "changed")] == [5, 1]


def test_lag_in_one_process_counts_what_waits_and_what_is_being_handled():
    bus, released = MemoryBus(), threading.Event()
    bus.start({"a": lambda one: [Message("b", one.key, b"")], "b": lambda _: released.wait(120) and []}, print)
    sent = [bus.send(Message("a", key, b"")) for key in "xyz"]

    eventually(lambda: bus.lag("ab") == {"a": 0, "b": 3})
    released.set()
    assert [one.result(120) for one in sent] == [None] * 3
    assert bus.lag("ab") == {"a": 0, "b": 0}
    bus.stop()


def test_a_routine_is_failing_until_it_next_succeeds():
    seen = []

    def work():
        seen.append(value("routine_failing", routine="shaky"))
        if len(seen) == 1:
            raise OutageError("the receiver")

    with repeating([Routine("shaky", work, 0.01)], threading.Event()):
        eventually(lambda: len(seen) >= 3)

    assert seen[:3] == [0, 1, 0]
