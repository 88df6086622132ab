"""How many messages wait on each topic. The broker is asked, so the answer holds while a stage is down."""

from collections.abc import Collection
from contextlib import AsyncExitStack

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from shelfsight.adapters.kafka_security import client_options
from shelfsight.core.settings.servers import KafkaSettings


async def lags_of(settings: KafkaSettings, topics: Collection[str]) -> list[int]:
    """A topic's consumer group has the topic's own name."""
    admin, consumer = AIOKafkaAdminClient(**client_options(settings)), AIOKafkaConsumer(**client_options(settings))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(admin.close)
        stack.push_async_callback(consumer.stop)
        await admin.start()
        await consumer.start()
        return [await _lag_of(topic, admin, consumer) for topic in topics]


async def _lag_of(topic: str, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> int:
    (described,) = await admin.describe_topics([topic])
    parts = [TopicPartition(topic, one["partition"]) for one in described["partitions"]]
    first, last = await consumer.beginning_offsets(parts), await consumer.end_offsets(parts)
    done = {part: at.offset for part, at in (await admin.list_consumer_group_offsets(topic)).items()}
    return sum(max(0, last[part] - max(first[part], done.get(part, 0))) for part in parts)
