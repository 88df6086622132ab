"""Whether every broker can be reached, and the topics can be replicated as the settings ask."""

import asyncio
from collections.abc import Iterator
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError

from shelfsight.adapters.kafka_security import client_options
from shelfsight.adapters.outages import outage_of
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.errors import OutageError
from shelfsight.core.settings.servers import KafkaSettings
from shelfsight.core.topics import Topic


def check_kafka(settings: KafkaSettings, namespace: str) -> Iterator[Diagnosis]:
    with outage_of("Kafka", KafkaError):
        unreached, brokers, topics = asyncio.run(_survey(settings, {f"{namespace}.{topic}" for topic in Topic}))
    for cause in unreached:
        yield Diagnosis("fault", cause, "Start that broker, or correct its `advertised.listeners`.")
    wanted, fewest = settings.replication_factor, min(map(_replicas, topics), default=settings.replication_factor)
    if wanted > brokers:
        text = f"kafka.replication_factor is {wanted}, and only {brokers} of the brokers can hold a copy"
        yield Diagnosis("fault", text, "Lower it, or add brokers.")
    elif min(wanted, fewest) == 1 < brokers:
        fix = "Raise kafka.replication_factor, and reassign the partitions of any topics that are already made."
        yield Diagnosis("warning", "events have one copy, which a broker's disk would take with it", fix)
    else:
        yield Diagnosis("ok", f"it answers, and has {len(topics)} of the {len(Topic)} topics that the services make")


async def _survey(settings: KafkaSettings, names: set[str]) -> tuple[list[str], int, list[Any]]:
    seeds = [await _refusal(settings, host, port) for host, port, _ in collect_hosts(settings.servers)]
    if all(seeds):
        raise OutageError(seeds[0])
    admin = AIOKafkaAdminClient(**client_options(settings))
    try:
        await admin.start()
        brokers = (await admin.describe_cluster())["brokers"]
        topics = [topic for topic in await admin.describe_topics() if topic["topic"] in names]
    finally:
        await admin.close()
    advertised = [await _refusal(settings, broker["host"], broker["port"]) for broker in brokers]
    return list(filter(None, advertised)), len(brokers), topics


async def _refusal(settings: KafkaSettings, host: str, port: int) -> str:
    """A client would say only that it cannot start, and not why."""
    options = {name: value for name, value in client_options(settings).items() if name != "bootstrap_servers"}
    try:
        (await create_conn(host, port, **options)).close()
    except (OSError, KafkaError) as error:
        return f"{host}:{port}: {str(error) or type(error).__name__}"
    return ""


def _replicas(topic: Any) -> int:
    return min((len(partition["replicas"]) for partition in topic["partitions"]), default=0)
