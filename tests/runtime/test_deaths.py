import threading
from contextlib import suppress

import pytest
from servers.process import eventually

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import OutageError
from shelfsight.core.times import system_clock
from shelfsight.ingest import watcher
from shelfsight.records.library import Library
from shelfsight.runtime.deaths import MOST_DEATHS, Deaths, LethalError


class Cut(SqliteState):
    """While it is cut off, nothing is deleted: as when the process has died, or the server has gone."""

    is_cut_off = False

    def delete(self, key):
        if self.is_cut_off:
            raise OutageError("cut off")
        super().delete(key)


def leave_a_note(state, deaths, times):
    state.is_cut_off = True
    for _ in range(times):
        with suppress(OutageError):
            (deaths or Deaths(state, "detect")).risk("frame", "a.jpg", lambda: None)
    state.is_cut_off = False


def test_an_event_is_refused_after_so_many_deaths_in_a_row_until_it_is_pardoned():
    state = Cut()
    leave_a_note(state, None, MOST_DEATHS)

    for _ in range(2):
        with pytest.raises(LethalError, match=r"a\.jpg: detect died 4 times"):
            Deaths(state, "detect").risk("frame", "a.jpg", pytest.fail)
    assert Deaths(state, "detect").risk("other", "", lambda: "done") == "done"
    Deaths(state, "detect").pardon("frame")
    assert Deaths(state, "detect").risk("frame", "", lambda: "done") == "done"


def test_unlucky_kills_and_outages_condemn_nothing():
    state = Cut()
    for _ in range(3):
        leave_a_note(state, None, MOST_DEATHS - 1)
        leave_a_note(state, survivor := Deaths(state, "detect"), 20)

        assert survivor.risk("frame", "", lambda: "done") == "done"
    assert not state.keys("under-way")


def test_a_suspect_is_tried_with_nothing_beside_it():
    state, order, go = Cut(), [], threading.Event()
    leave_a_note(state, None, 1)
    bystander = threading.Thread(
        target=Deaths(state, "embed").risk, args=("other", "", lambda: go.wait() and order.append("bystander"))
    )
    bystander.start()
    eventually(lambda: state.keys("under-way/embed"))
    threading.Timer(0.2, go.set).start()

    Deaths(state, "detect").risk("frame", "", lambda: order.append("suspect"))

    bystander.join()
    assert order == ["bystander", "suspect"]


def test_a_file_that_kills_the_watcher_is_passed_on_unopened(tmp_path, monkeypatch):
    state, source, opened = Cut(), watcher.Source("cameras", FolderBlobs(tmp_path / "watched")), []
    source.files.put("leeds/cam/a.jpg", b"lethal")
    frames = Library(FolderBlobs(tmp_path / "records"), system_clock).frames
    monkeypatch.setattr(watcher, "check_whole", lambda photo, _: opened.append(photo))
    state.is_cut_off, deliveries = True, []

    for _ in range(MOST_DEATHS + 1):
        restarted = watcher.Watcher(source, frames, state, system_clock, 30)
        with suppress(OutageError):
            deliveries += restarted.poll() + restarted.poll()

    assert (len(opened), len(deliveries)) == (MOST_DEATHS, 1)
