"""The query service's background work: silent cameras, the findings topic, webhooks, and upkeep of the history."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from shelfsight.app.routines import Routine, repeating
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import OutageError
from shelfsight.core.names import clean_name
from shelfsight.core.ports import Message
from shelfsight.core.topics import Topic
from shelfsight.runtime.runner import patiently
from shelfsight.v1.findings_pb2 import FindingEvent

_POLL_S = 0.5
_TOPIC_POLL_S = 2
_MERGE_EVERY_S = 300
_RETENTION_POLL_S = 60
_TIMEOUT_S = 10


@contextmanager
def notifying(system: System, services: Collection[Service]) -> Iterator[None]:
    with ExitStack() as stack:
        routines = list(_routines(system, stack)) if Service.QUERY in services else []
        with repeating(routines, system.stopping):
            yield


def _routines(system: System, stack: ExitStack) -> Iterator[Routine]:
    import httpx

    from shelfsight.app.retention import prune_if_due
    from shelfsight.query.findings.relay import Relay
    from shelfsight.query.findings.silence import check_silence
    from shelfsight.query.findings.webhooks import Webhook

    settings, reviews, started_ms = system.settings.findings, system.query.reviews, system.clock()
    minutes, is_stopping = settings.silent_after_minutes, system.stopping.is_set

    def watch() -> None:
        check_silence(reviews, system.library.stores, system.clock(), minutes, started_ms)

    def produce(event: FindingEvent) -> None:
        try:
            system.bus.send(Message(Topic.FINDINGS, event.finding.shelf, event.SerializeToString())).result(_TIMEOUT_S)
        except TimeoutError:
            raise OutageError("Kafka has not confirmed a finding") from None

    def fill_topic() -> None:
        for company in reviews.companies():
            topic.forward(company, is_stopping)

    yield Routine("silence", watch, min(60, minutes * 6))
    merge = partial(system.query.totals.merge_finished_days, system.library.stores, is_stopping)
    yield Routine("merging", merge, _MERGE_EVERY_S)
    yield Routine("retention", partial(prune_if_due, system), _RETENTION_POLL_S)
    if system.settings.kafka:
        topic = Relay("topic", produce, reviews.log, system.blobs, system.clock)
        yield Routine("topic", fill_topic, _TOPIC_POLL_S)
    for name, own in settings.webhooks.items():
        webhook = Webhook(name, own, stack.enter_context(httpx.Client(timeout=_TIMEOUT_S)), system.clock)
        relay, company = (
            Relay(f"webhook-{name}", webhook.send, reviews.log, system.blobs, system.clock),
            clean_name(own.company),
        )
        patiently(partial(relay.skip_the_past, company), system.stopping)
        yield Routine(f"webhook {name}", partial(relay.forward, company, is_stopping), _POLL_S)
