"""Events as bus messages. One that is too large waits in the blob store, and only its key travels."""

from collections.abc import Iterable
from contextlib import suppress

from google.protobuf.message import DecodeError

from shelfsight.core.errors import InputError
from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs, Message
from shelfsight.core.times import DAY_MS
from shelfsight.core.updates import read_bytes
from shelfsight.v1.events_pb2 import DeadLetter, Event

_PARCELS = "parcels"
_PARCEL_LIFE_MS = 8 * DAY_MS
"""Longer than Kafka keeps, by default, the message that names the parcel."""


def message_of(topic: str, event: Event) -> Message:
    return Message(topic, event.camera or event.company, event.SerializeToString())


class Wire:
    def __init__(self, blobs: Blobs, largest_value: float) -> None:
        self._blobs = blobs
        self.largest_value = largest_value

    def encode(self, topic: str, event: Event) -> Message:
        message = message_of(topic, event)
        if len(message.value) <= self.largest_value:
            return message
        key = f"{_PARCELS}/{digest(message.value)}"
        self._blobs.put(key, message.value)
        return message_of(topic, Event(id=event.id, company=event.company, camera=event.camera, parcel_key=key))

    def decode(self, message: Message) -> Event:
        event = Event.FromString(message.value)
        if event.parcel_key:
            event = Event.FromString(read_bytes(self._blobs, event.parcel_key))
        if not (event.id and event.company and event.WhichOneof("body")):
            raise InputError(f"topic {message.topic}", "not an event: it lacks an id, a company or a body")
        return event

    def sweep(self, now_ms: int, dead_letters: Iterable[DeadLetter]) -> None:
        """Deletes old parcels, apart from those that a dead letter needs."""
        needed = set()
        for letter in dead_letters:
            with suppress(DecodeError):
                needed.add(Event.FromString(letter.envelope.value).parcel_key)
        for parcel in list(self._blobs.describe(_PARCELS)):
            if parcel.modified_ms < now_ms - _PARCEL_LIFE_MS and parcel.key not in needed:
                self._blobs.delete(parcel.key)
