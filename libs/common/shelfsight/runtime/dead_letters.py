"""Messages that a stage could not handle, kept in the blob store until someone retries or drops them."""

from google.protobuf.message import DecodeError

from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs, Message
from shelfsight.core.times import Clock, to_ms, to_timestamp
from shelfsight.core.updates import read_all
from shelfsight.runtime.inbox import Inbox
from shelfsight.v1.events_pb2 import DeadLetter, Envelope, Event

_FOLDER = "dead-letters"


class DeadLetters:
    def __init__(self, blobs: Blobs, inbox: Inbox, clock: Clock) -> None:
        self._blobs = blobs
        self._inbox = inbox
        self._clock = clock

    def file(self, message: Message, stage: str, reason: str) -> DeadLetter:
        letter = DeadLetter(
            id=digest(message.topic, message.value)[:12],
            envelope=Envelope(**vars(message)),
            stage=stage,
            reason=reason.encode(errors="backslashreplace").decode(),
            failed_at=to_timestamp(self._clock()),
        )
        self._blobs.put(f"{_FOLDER}/{letter.id}", letter.SerializeToString())
        return letter

    def all(self) -> list[DeadLetter]:
        """Oldest first."""
        return sorted(read_all(self._blobs, _FOLDER, DeadLetter), key=lambda letter: to_ms(letter.failed_at))

    def count(self) -> int:
        return len(self._blobs.keys(_FOLDER))

    def event_ids(self) -> set[str]:
        return {event_in(letter).id for letter in self.all()}

    def retry(self, letter: DeadLetter) -> None:
        self._inbox.post(Message(letter.envelope.topic, letter.envelope.key, letter.envelope.value))
        self.drop(letter)

    def drop(self, letter: DeadLetter) -> None:
        """If it has failed again meanwhile, the new letter stays."""
        key = f"{_FOLDER}/{letter.id}"
        if (stored := self._blobs.get(key)) and DeadLetter.FromString(stored.value) == letter:
            self._blobs.delete(key)


def event_in(letter: DeadLetter) -> Event:
    """Empty if it holds none."""
    try:
        return Event.FromString(letter.envelope.value)
    except DecodeError:
        return Event()
