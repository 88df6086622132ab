"""The contract of the bus port."""

import threading
import time
from dataclasses import replace

import pytest
from servers.process import eventually

from shelfsight.adapters import kafka_bus
from shelfsight.adapters.kafka_bus import KafkaBus
from shelfsight.adapters.memory_bus import MemoryBus
from shelfsight.core.errors import OutageError
from shelfsight.core.formats import EVENTS
from shelfsight.core.ports import Message
from shelfsight.core.topics import Topic

FIRST, SECOND = Topic.ARRIVED, Topic.INGESTED


@pytest.fixture(params=["memory", pytest.param("kafka", marks=pytest.mark.cluster)])
def start(request, namespace):
    started = []

    def start(handlers):
        on_kafka = request.param == "kafka"
        bus = KafkaBus(request.getfixturevalue("kafka").settings, namespace) if on_kafka else MemoryBus()
        bus.failures = []
        bus.start(handlers, bus.failures.append)
        started.append(bus)
        return bus

    yield start
    for bus in started:
        bus.stop()


def noting(heard):
    return lambda message: heard.append(message) or []


def test_passes_outputs_on_and_keeps_each_key_in_order(start):
    heard = []
    bus = start(
        {FIRST: lambda m: [Message(SECOND, m.key, m.value + end) for end in (b"a", b"b")], SECOND: noting(heard)}
    )

    for number in range(20):
        for key in ("acme/leeds/1", "дом/店/2"):
            bus.send(Message(FIRST, key, b"%d" % number)).result()

    eventually(lambda: len(heard) >= 80)
    expected = [b"%d%s" % (number, end) for number in range(20) for end in (b"a", b"b")]
    assert [message.value for message in heard if message.key == "дом/店/2"] == expected
    assert not bus.failures


def test_carries_any_bytes_up_to_its_limit(start):
    heard = []
    bus = start({FIRST: noting(heard)})
    values = [b"", b"\xff\x00", b"x" * int(min(bus.largest_value, 2**21))]

    for value in values:
        bus.send(Message(FIRST, "key", value)).result()

    assert eventually(lambda: len(heard) == 3 and [message.value for message in heard]) == values


def test_a_message_whose_handler_fails_is_never_counted_as_done(start):
    """Either its sender is told, and still has it, or it is delivered to the next process."""
    attempts = []

    def fail(message):
        attempts.append(message)
        raise ZeroDivisionError

    failing = start({FIRST: fail})
    sent = failing.send(Message(FIRST, "key", b"precious"))
    eventually(lambda: failing.failures)
    time.sleep(1.5)  # Longer than the interval at which offsets are committed.
    failing.stop()

    assert len(attempts) == 1
    assert isinstance(failing.failures[0], ZeroDivisionError)
    if not isinstance(sent.exception(), OutageError):
        heard = []
        start({FIRST: noting(heard)})
        assert eventually(lambda: heard)[0].value == b"precious"


@pytest.mark.cluster
def test_an_output_that_the_broker_refuses_leaves_its_input_unacknowledged(kafka, namespace):
    failures, heard = [], []
    failing, next_one = KafkaBus(kafka.settings, namespace), KafkaBus(kafka.settings, namespace)
    failing.start({FIRST: lambda message: [Message(SECOND, "key", bytes(2**21))]}, failures.append)
    failing.send(Message(FIRST, "key", b"precious")).result()
    eventually(lambda: failures)
    time.sleep(1.5)
    failing.stop()

    next_one.start({FIRST: noting(heard)}, failures.append)

    assert eventually(lambda: heard)[0].value == b"precious"
    next_one.stop()


def test_a_full_memory_bus_makes_the_sender_wait():
    bus, go = MemoryBus(capacity=2), threading.Event()
    bus.start({FIRST: lambda message: go.wait() and []}, print)
    sent = [bus.send(Message(FIRST, key, b"")) for key in "ab"]
    third = threading.Thread(target=bus.send, args=[Message(FIRST, "c", b"")])

    third.start()
    third.join(0.2)

    assert third.is_alive()
    assert not any(one.done() for one in sent)
    go.set()
    third.join()
    bus.stop()


@pytest.mark.cluster
def test_an_event_in_a_newer_format_stops_the_stage_and_waits_for_the_next_release(kafka, namespace, monkeypatch):
    failures, heard = [], []
    sender, older, newer = (KafkaBus(kafka.settings, namespace) for _ in range(3))
    sender.start({}, failures.append)
    with monkeypatch.context() as release:
        release.setattr(kafka_bus, "EVENTS", replace(EVENTS, version=EVENTS.version + 1))
        sender.send(Message(FIRST, "key", b"precious")).result()
    sender.stop()
    older.start({FIRST: noting(heard)}, failures.append)
    eventually(lambda: failures)
    time.sleep(1.5)

    assert "upgrade shelfsight" in str(failures[0])
    assert (heard, older.lag([FIRST, SECOND])) == ([], {FIRST: 1, SECOND: 0})
    older.stop()
    monkeypatch.setattr(kafka_bus, "EVENTS", replace(EVENTS, version=EVENTS.version + 1))
    newer.start({FIRST: noting(heard)}, failures.append)
    assert eventually(lambda: heard)[0].value == b"precious"
    eventually(lambda: newer.lag([FIRST]) == {FIRST: 0})
    newer.stop()
