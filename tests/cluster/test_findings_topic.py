import asyncio
from contextlib import ExitStack

import pytest
from aiokafka import AIOKafkaConsumer
from sketches import SHELF, Shop

from shelfsight.app.notifying import notifying
from shelfsight.app.pipeline import running
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.settings import Settings
from shelfsight.v1.findings_pb2 import FindingEvent

pytestmark = pytest.mark.cluster


async def consume(servers, topic, count):
    async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
        messages = [await asyncio.wait_for(consumer.getone(), 60) for _ in range(count)]
        assert not await consumer.getmany(timeout_ms=3000)
    return messages


def test_two_replicas_put_each_finding_on_the_topic_once(tmp_path, kafka, namespace):
    shop = Shop(tmp_path)
    settings = Settings(data_dir=tmp_path, namespace=namespace).model_copy(update={"kafka": kafka.settings})
    with ExitStack() as stack:
        for system in (System(settings), System(settings)):
            system.state = shop.state
            stack.enter_context(running(system, {}))
            stack.enter_context(notifying(system, [Service.QUERY]))
        shop.show("aabbcc", times=2)
        shop.show("____cc", times=2)
        shop.show("aabbcc")

        messages = asyncio.run(consume(kafka.settings.servers, f"{namespace}.findings", 4))

    assert [FindingEvent.FromString(message.value) for message in messages] == shop.events()
    assert {message.key for message in messages} == {SHELF.encode()}
