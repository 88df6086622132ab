"""The bus port on Kafka: Faust consumes, and aiokafka produces and creates the topics.

Faust acknowledges an event whose handler raised, or whose output was never sent, and then restarts the agent. So the
agent takes raw bytes with `noack_take`, awaits the broker's confirmation of every output, and only then acknowledges.
After anything unexpected it never returns, and the process ends.
"""

import asyncio
import logging
import threading
import warnings
from collections.abc import Callable, Collection, Coroutine, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar

import faust
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faust.exceptions import AlreadyConfiguredWarning

from shelfsight.adapters.kafka_lag import lags_of
from shelfsight.adapters.kafka_logs import hush_repeats
from shelfsight.adapters.kafka_security import client_options, faust_credentials
from shelfsight.adapters.outages import outage_of
from shelfsight.core.errors import OutageError
from shelfsight.core.formats import EVENTS
from shelfsight.core.ports import Handler, Message
from shelfsight.core.settings.servers import KafkaSettings
from shelfsight.core.topics import Topic

_FORMAT_HEADER = "shelfsight-format"
_MOST_UNCONFIRMED = 64
_PREFETCHED = 16
_RETRY_S = 1
_STOP_PATIENCE_S = 15
_LAG_PATIENCE_S = 10

T = TypeVar("T")
log = logging.getLogger(__name__)


class KafkaBus:
    # Kafka's default limit is 1 MB, and a dead letter must fit around a message.
    largest_value = 512 * 1024

    def __init__(self, settings: KafkaSettings, namespace: str) -> None:
        self._settings = settings
        self._namespace = namespace
        self._loop = asyncio.new_event_loop()
        self._room = threading.BoundedSemaphore(_MOST_UNCONFIRMED)
        self._apps: list[faust.App] = []
        self._watches: list[asyncio.Future[None]] = []
        self._producer: AIOKafkaProducer | None = None
        self._stopping = False
        hush_repeats()
        threading.Thread(target=self._loop.run_forever, name="kafka", daemon=True).start()

    def start(self, handlers: Mapping[str, Handler], on_failure: Callable[[BaseException], None]) -> None:
        with outage_of("Kafka", KafkaError):
            self._submit(self._connect()).result()
        for topic, handler in handlers.items():
            self._submit(self._consume(topic, handler, on_failure)).result()

    def send(self, message: Message) -> Future[None]:
        self._room.acquire()
        sent = self._submit(self._send(message))
        sent.add_done_callback(lambda _: self._room.release())
        return sent

    def lag(self, topics: Collection[str]) -> dict[str, int]:
        asking = lags_of(self._settings, [self._named(topic) for topic in topics])
        with outage_of("Kafka", KafkaError, TimeoutError):
            return dict(zip(topics, self._submit(asyncio.wait_for(asking, _LAG_PATIENCE_S)).result(), strict=True))

    def stop(self) -> None:
        self._stopping = True
        try:
            self._submit(self._disconnect()).result(_STOP_PATIENCE_S)
        except TimeoutError:
            log.warning("Kafka did not answer while stopping; unacknowledged events will be delivered again")

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _connect(self) -> None:
        settings = self._settings
        admin = AIOKafkaAdminClient(**client_options(settings))
        try:
            await admin.start()
            missing = {self._named(topic) for topic in Topic} - set(await admin.list_topics())
            wanted = [NewTopic(name, settings.partitions, settings.replication_factor) for name in missing]
            for name, code, *reason in (await admin.create_topics(wanted)).topic_errors if wanted else ():
                if code not in (0, TopicAlreadyExistsError.errno):
                    raise for_code(code)(name, *reason)
        finally:
            await admin.close()
        self._producer = AIOKafkaProducer(**client_options(settings), acks="all", enable_idempotence=True)
        await self._producer.start()

    async def _consume(self, topic: str, handler: Handler, on_failure: Callable[[BaseException], None]) -> None:
        # An app for each topic, so that a topic's consumer group is the same however services share processes.
        app = faust.App(
            self._named(topic),
            broker=[f"kafka://{server.strip()}" for server in self._settings.servers.split(",")],
            broker_credentials=faust_credentials(self._settings),
            loop=self._loop,
            store="memory://",
            web_enabled=False,
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            consumer_auto_offset_reset="earliest",
            stream_buffer_maxsize=_PREFETCHED,
            broker_max_poll_records=_PREFETCHED,
            broker_commit_interval=1,
            broker_session_timeout=self._settings.session_timeout_s,
            broker_heartbeat_interval=self._settings.session_timeout_s / 8,
        )

        async def agent(stream: Any) -> None:
            try:
                async for (event,) in stream.noack_take(1, within=1):
                    # A newer release's event stays on its topic for that release.
                    EVENTS.check(dict(event.headers or ()).get(_FORMAT_HEADER))
                    message = Message(topic, (event.key or b"").decode(errors="replace"), event.value or b"")
                    for output in await asyncio.to_thread(handler, message):
                        await self._send_until_confirmed(output)
                    await stream.ack(event)
            except BaseException as error:
                # Or stopping would wait for an acknowledgement that will never come.
                with warnings.catch_warnings(action="ignore", category=AlreadyConfiguredWarning):
                    app.conf.stream_wait_empty = False
                if self._stopping:
                    raise
                on_failure(error)
                await app.wait_until_stopped()

        app.agent(app.topic(self._named(topic)), name=topic, concurrency=1)(agent)
        self._apps.append(app)
        await app.start()

        def stopped(_: object) -> None:
            if not self._stopping:
                on_failure(app.crash_reason or RuntimeError(f"Faust stopped consuming {topic}"))

        self._watches.append(asyncio.ensure_future(app.wait_until_stopped()))
        self._watches[-1].add_done_callback(stopped)

    async def _send(self, message: Message) -> None:
        assert self._producer is not None
        with outage_of("Kafka", KafkaError):
            await self._producer.send_and_wait(
                self._named(message.topic),
                message.value,
                message.key.encode(),
                headers=[(_FORMAT_HEADER, EVENTS.stamp)],
            )

    async def _send_until_confirmed(self, message: Message) -> None:
        while True:
            try:
                return await self._send(message)
            except OutageError as error:
                if not getattr(error.__cause__, "retriable", False):
                    raise
                log.warning("%s; trying again", error)
                await asyncio.sleep(_RETRY_S)

    async def _disconnect(self) -> None:
        await asyncio.gather(*(app.stop() for app in self._apps))
        if self._producer:
            await self._producer.stop()

    def _named(self, topic: str) -> str:
        return f"{self._namespace}.{topic}"
