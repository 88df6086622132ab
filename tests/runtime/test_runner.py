import threading

import pytest

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import Message
from shelfsight.core.times import DAY_MS, system_clock
from shelfsight.core.topics import Topic
from shelfsight.records.library import Library
from shelfsight.runtime.ledger import Ledger
from shelfsight.runtime.runner import Runner
from shelfsight.runtime.wire import Wire, message_of
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.v1.recognition_pb2 import Box

EVENT = Event(id="1", company="acme", camera="acme/leeds/cam", frame=Frame(source="x" * 500))
MESSAGE = message_of(Topic.ARRIVED, EVENT)


class Rig:
    """A stage that raises each of `faults` in turn, and then passes events on."""

    def __init__(self, folder, faults, largest_value=10_000):
        self.faults, self.stopping, self.blobs = list(faults), threading.Event(), FolderBlobs(folder)
        self.library, self.wire = Library(self.blobs, system_clock), Wire(self.blobs, largest_value)
        self.run = Runner(self.wire, self.library.dead_letters, self.stopping).for_stage("test", self, Topic.INGESTED)

    def handle(self, event):
        if self.faults:
            raise self.faults.pop(0)
        return [event]


def test_an_outage_is_tried_again_and_never_set_aside(tmp_path):
    rig = Rig(tmp_path, [OutageError("Redis")] * 2)

    assert rig.run(MESSAGE) == [message_of(Topic.INGESTED, EVENT)]
    assert not rig.library.dead_letters.all()


def test_stopping_in_an_outage_leaves_the_event_unacknowledged(tmp_path):
    rig = Rig(tmp_path, [OutageError("Redis")])
    rig.stopping.set()

    with pytest.raises(OutageError):
        rig.run(MESSAGE)


@pytest.mark.parametrize(
    ("value", "faults", "reason"),
    [
        (b"\xff", [], "not an event that can be decoded"),
        (b"", [], "lacks an id"),
        (MESSAGE.value, [InputError("a.jpg", "cut short")], "a.jpg: cut short"),
        (MESSAGE.value, [KeyError("oops")], "a fault in shelfsight: KeyError"),
    ],
)
def test_a_bad_event_is_set_aside_with_its_reason_and_can_be_retried(tmp_path, value, faults, reason):
    rig, message = Rig(tmp_path, faults), Message(Topic.ARRIVED, "acme/leeds/cam", value)

    (output,) = rig.run(message)
    (letter,) = rig.library.dead_letters.all()
    rig.library.dead_letters.retry(letter)

    assert (output.topic, output.value) == (Topic.DEAD_LETTERS, letter.SerializeToString())
    assert reason in letter.reason
    assert [rig.library.inbox.open(key) for key in rig.library.inbox.waiting()] == [message]
    assert not rig.library.dead_letters.all()


def test_a_bad_release_stops_instead_of_draining_the_topic(tmp_path):
    rig = Rig(tmp_path, [KeyError()] * 100)

    with pytest.raises(KeyError):
        [rig.run(MESSAGE) for _ in range(100)]

    assert len(rig.faults) == 90


def test_a_large_event_travels_by_reference_and_is_kept_while_a_dead_letter_needs_it(tmp_path):
    rig = Rig(tmp_path, [], largest_value=200)

    (output,) = rig.run(MESSAGE)
    letter = rig.library.dead_letters.file(output, "test", "because")
    rig.wire.sweep(system_clock() + 30 * DAY_MS, [letter])

    assert len(output.value) <= 200
    assert rig.wire.decode(output) == EVENT
    rig.wire.sweep(system_clock(), [])
    assert rig.blobs.keys("parcels")
    rig.wire.sweep(system_clock() + 30 * DAY_MS, [])
    assert not rig.blobs.keys("parcels")


def count(memory):
    memory.left += 1
    return Box(top=memory.left)


def test_the_ledger_acts_once_and_repeats_only_its_last_output():
    ledger = Ledger(SqliteState(), "counts", Box, Box)

    outputs = [[box.top for box in ledger.apply("cam", event_id, count)] for event_id in "aabab"]

    assert outputs == [[1], [1], [2], [], [2]]
    assert ledger.memory("cam").left == 2


def test_two_replicas_with_one_event_count_it_once():
    ledger = Ledger(SqliteState(), "counts", Box, Box)

    def overtaken(memory):
        ledger.apply("cam", "a", count)
        return count(memory)

    assert ledger.apply("cam", "a", overtaken) == [Box(top=1)]
    assert ledger.memory("cam").left == 1
