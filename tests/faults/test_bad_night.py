"""Every fault in turn on the real servers, held to what an undisturbed run makes of the same frames and labels."""

import asyncio
import math
import os
import signal
import time
from collections import Counter

import pytest
from aiokafka import AIOKafkaConsumer
from faulty_decoder import LETHAL
from outcomes import assert_same, entered, finding_events, history, outcome
from redis import Redis
from trading import CAMERAS, COMPANIES, Trader

from shelfsight.app.pipeline import ROUTES
from shelfsight.app.services import Service
from shelfsight.core.ports import Kind
from shelfsight.runtime.deaths import MOST_DEATHS
from shelfsight.v1 import findings_pb2

pytestmark = pytest.mark.faults

FRAMES = int(os.environ.get("SHELFSIGHT_TEST_FRAMES", 1000))
"""At least. Every fault takes 15 or more."""


def open_shop(trader, wait):
    products, system = trader.open_shop(), trader.client.system
    wait(lambda: all(is_indexed(system, company, products) for company in ("acme", "default")))


def is_indexed(system, company, products):
    index = system.index(system.library.models.bundles().active.embedder)
    return len(set(index.newest(company, Kind.MEAN, 999).product_ids)) == products


def is_drained(storm):
    """The inbox is asked first, and the topics in their order, so that nothing can slip past."""
    topics = [topic for topic, _ in ROUTES.values()]
    return not (storm.system.library.inbox.waiting() or any(storm.system.bus.lag(topics).values()))


def on_the_findings_topic(settings):
    async def consume():
        topic, servers, found = f"{settings.namespace}.findings", settings.kafka.servers, []
        async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
            while batches := await consumer.getmany(timeout_ms=2000):
                found += [message.value for batch in batches.values() for message in batch]
        return set(found)

    return asyncio.run(consume())


def names_on_shelves(system):
    return [[place.product_id for place in system.query.shelves.state(camera).places] for camera in CAMERAS]


def test_a_bad_night_ends_as_a_calm_one_does_and_a_rebuild_brings_it_back(storm, calm, shelfsight):
    faults, system, undisturbed = dict(storm.faults()), storm.system, Trader(calm.client)
    rounds = max(3, math.ceil(FRAMES / len(CAMERAS) / len(faults)))
    open_shop(undisturbed, calm.wait)
    open_shop(storm.trader, storm.wait)
    storm.wait(lambda: is_drained(storm))
    undisturbed.trade(rounds * len(faults))

    for name, fault in faults.items():
        began = time.monotonic()
        storm.weather(fault, rounds)
        print(f"{time.monotonic() - began:5.1f} s  {name}")
    storm.wait(lambda: is_drained(storm))
    calm.wait(lambda: not calm.client.library.inbox.waiting())
    print(f"services that ended by themselves: {storm.endings}")

    expected = outcome(calm.client.system, COMPANIES)
    assert_same(outcome(system, COMPANIES), expected)
    assert sum(len(expected[company, "past"]) for company in COMPANIES) >= FRAMES
    check_labels(storm)
    check_findings(storm)
    # It is there twice if ingest died before acknowledging it, and it was sent again.
    reasons = {letter.reason.partition(" died")[0] for letter in system.library.dead_letters.all()}
    assert reasons == {f"{LETHAL}: ingest"}
    assert 0 < storm.endings.count((Service.INGEST, -signal.SIGSEGV)) <= MOST_DEATHS
    assert not calm.client.library.dead_letters.all()
    check_rebuild(storm, shelfsight)


def check_labels(storm):
    system = storm.system
    index = system.index(system.library.models.bundles().active.embedder)
    assert len(storm.trader.acknowledged) >= FRAMES // 30
    for labelling in storm.trader.acknowledged:
        assert system.library.labellings.find(labelling.company, labelling.id) == labelling
        assert index.products_in(labelling.company, Kind.CROP, labelling.id) == {
            label.product_id for label in labelling.labels
        }


def check_findings(storm):
    """The topic may repeat an event, under the same id."""
    events = [event for company in COMPANIES for event in finding_events(storm.system, company)]
    opened = [event.finding for event in events if event.kind == findings_pb2.FINDING_EVENT_KIND_OPENED]
    causes = Counter(
        (one.shelf, one.kind, one.product_id, one.title, one.detail, one.first_seen.seconds) for one in opened
    )
    assert len(opened) >= FRAMES // 30
    assert set(causes.values()) == {1}
    assert len({event.id for event in events}) == len(events)
    storm.wait(lambda: on_the_findings_topic(storm.system.settings) == {one.SerializeToString() for one in events})


def check_rebuild(storm, shelfsight):
    system, cluster = storm.system, storm.cluster
    task = next(task for company in COMPANIES for task in system.query.tasks.open(company))
    system.query.tasks.close(task.id, findings_pb2.RESOLUTION_FALSE_ALARM, "tester")
    before, names = outcome(system, COMPANIES, (entered, history)), names_on_shelves(system)
    letters = system.library.dead_letters.all()
    while cluster.processes:
        cluster.processes.popitem()[1].kill()
    Redis(port=storm.servers["Redis"].port, host="127.0.0.1").flushall()
    storm.servers["Qdrant"].kill()
    storm.servers["Qdrant"].start()
    storm.servers["Qdrant"].ready()
    assert not any(names_on_shelves(system))

    assert shelfsight("rebuild", "--config", cluster.config).exit_code == 0
    system = cluster.start_as_one().system
    cluster.wait(lambda: not storm.trader.backlog() and is_drained(storm))

    assert_same(outcome(system, COMPANIES, (entered, history)), before)
    assert names_on_shelves(system) == names
    assert system.library.dead_letters.all() == letters
