"""Turns a stage into a handler for the bus."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Protocol, TypeVar

from google.protobuf.message import DecodeError
from structlog.contextvars import bind_contextvars

from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import Handler, Message
from shelfsight.core.topics import Topic
from shelfsight.runtime.dead_letters import DeadLetters
from shelfsight.runtime.heartbeat import trying
from shelfsight.runtime.metrics import EVENTS, OUTAGES, STAGE_SECONDS
from shelfsight.runtime.wire import Wire
from shelfsight.v1.events_pb2 import Event

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.2, 10
_MOST_CRASHES_IN_A_ROW = 10

T = TypeVar("T")
log = logging.getLogger(__name__)
event_log = logging.getLogger("shelfsight.events")


class Stage(Protocol):
    def handle(self, event: Event) -> Sequence[Event]:
        """May edit the event and return it. It may be given the same event again, and must then do no harm.

        InputError sets the event aside, and OutageError has it tried again.
        """


def patiently(work: Callable[[], T], stopping: threading.Event) -> T:
    """Waits out an outage, however long, unless the process is stopping."""
    wait_s = _FIRST_WAIT_S
    while True:
        try:
            return work()
        except OutageError as error:
            if stopping.is_set():
                raise
            log.warning("%s; trying again in %.1f s", error, wait_s)
            stopping.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


class Runner:
    def __init__(self, wire: Wire, dead_letters: DeadLetters, stopping: threading.Event) -> None:
        self._wire = wire
        self._dead_letters = dead_letters
        self._stopping = stopping

    def for_stage(self, name: str, stage: Stage, sink: Topic | None) -> Handler:
        def handle(message: Message) -> list[Message]:
            event = self._wire.decode(message)
            bind_contextvars(**_identity(event))
            outputs = stage.handle(event)
            return [self._wire.encode(sink, output) for output in outputs] if sink else []

        return self.guarded(name, handle)

    def guarded(self, name: str, handler: Handler) -> Handler:
        """It raises only to stop: when told to, or when a fault in the code would otherwise drain the topic."""
        crashes, attempt, set_aside = 0, _measured(name, handler), EVENTS.labels(name, "set_aside")

        def handle(message: Message) -> Sequence[Message]:
            nonlocal crashes
            bind_contextvars(stage=name, camera=message.key)
            try:
                outputs = patiently(lambda: attempt(message), self._stopping)
            except OutageError:
                raise
            except InputError as error:
                reason = str(error)
            except DecodeError as error:
                reason = f"not an event that can be decoded ({error})"
            except Exception as error:
                crashes += 1
                if crashes >= _MOST_CRASHES_IN_A_ROW:
                    raise
                log.exception("%s failed on an event of %s", name, message.key)
                reason = f"a fault in shelfsight: {error!r}"
            else:
                crashes = 0
                return outputs
            letter = patiently(lambda: self._dead_letters.file(message, name, reason), self._stopping)
            log.warning("%s set aside %s: %s", name, letter.id, reason)
            set_aside.inc()
            if letter.ByteSize() > self._wire.largest_value:
                letter.envelope.ClearField("value")
            return [Message(Topic.DEAD_LETTERS, message.key, letter.SerializeToString())]

        # What is bound for the log ends with the event.
        return lambda message: copy_context().run(handle, message)


def _measured(stage: str, handler: Handler) -> Handler:
    handled, outages, seconds = EVENTS.labels(stage, "handled"), OUTAGES.labels(stage), STAGE_SECONDS.labels(stage)

    def attempt(message: Message) -> Sequence[Message]:
        began_s = time.monotonic()
        with trying(stage), outages.count_exceptions(OutageError):
            outputs = handler(message)
        seconds.observe(took_s := time.monotonic() - began_s)
        handled.inc()
        bind_contextvars(took_ms=round(took_s * 1000))
        event_log.debug("handled")
        return outputs

    return attempt


def _identity(event: Event) -> dict[str, str]:
    """The id by which users know it."""
    ids = {
        "frame": event.frame.id,
        "labelling": event.labelling.labelling.id,
        "product": event.product.product.product_id,
    }
    return {kind: name for kind, name in ids.items() if name}
