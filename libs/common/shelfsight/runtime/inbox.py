"""Messages on their way to the bus. Any process may post one, whether or not the services are running."""

import threading
import time
from uuid import uuid4

from shelfsight.core.ports import Blobs, Message
from shelfsight.core.topics import Topic
from shelfsight.runtime.wire import message_of
from shelfsight.v1.events_pb2 import Envelope, Event

_FOLDER = "inbox"


class Inbox:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._posted = threading.Event()

    def post(self, message: Message) -> None:
        self._blobs.put(
            f"{_FOLDER}/{time.time_ns():020}-{uuid4().hex[:8]}", Envelope(**vars(message)).SerializeToString()
        )
        self._posted.set()

    def wait(self, timeout_s: float) -> None:
        """Ends early when this process posts. Another's messages are found only by looking."""
        self._posted.wait(timeout_s)
        self._posted.clear()

    def announce(self, event: Event) -> None:
        """An event with no id gets one of its own."""
        event.id = event.id or uuid4().hex
        self.post(message_of(Topic.ARRIVED, event))

    def waiting(self) -> list[str]:
        """Oldest first."""
        return self._blobs.keys(_FOLDER)

    def open(self, key: str) -> Message | None:
        """None if another replica has already delivered it."""
        stored = self._blobs.get(key)
        if stored is None:
            return None
        envelope = Envelope.FromString(stored.value)
        return Message(envelope.topic, envelope.key, envelope.value)

    def discard(self, key: str) -> None:
        self._blobs.delete(key)
