"""Lets a stateful stage act once on each event, though it may be delivered many times."""

from collections.abc import Callable
from typing import Generic, TypeVar

from google.protobuf.message import Message

from shelfsight.core.ports import State
from shelfsight.core.updates import read, update
from shelfsight.v1 import state_pb2

_REMEMBERED_EVENTS = 128
"""A repeat of anything older is a late frame, or a label's newest revision, and so does no harm."""

Memory = TypeVar("Memory", bound=Message)
Output = TypeVar("Output", bound=Message)


class Ledger(Generic[Memory, Output]):
    def __init__(self, state: State, folder: str, memory: type[Memory], output: type[Output]) -> None:
        self._state = state
        self._folder = folder
        self._memory = memory
        self._output = output

    def apply(self, name: str, event_id: str, step: Callable[[Memory], Output]) -> list[Output]:
        """Commits the changed memory, the event's id and the output together. `step` may be run more than once.

        A repeat of the last event gives its output again, as a crash may have come before that was sent. A repeat
        of an earlier one gives nothing: no event is handled until the output of the one before it is safe.
        """

        def enter(ledger: state_pb2.Ledger) -> None:
            if event_id not in ledger.event_ids:
                memory = self._memory.FromString(ledger.memory)
                ledger.last_output = step(memory).SerializeToString()
                ledger.memory = memory.SerializeToString()
                ledger.event_ids[:] = [*ledger.event_ids, event_id][-_REMEMBERED_EVENTS:]

        ledger = update(self._state, f"{self._folder}/{name}", state_pb2.Ledger, enter)
        return [self._output.FromString(ledger.last_output)] if ledger.event_ids[-1] == event_id else []

    def memory(self, name: str) -> Memory:
        return self._memory.FromString(read(self._state, f"{self._folder}/{name}", state_pb2.Ledger).memory)

    def names(self, below: str) -> list[str]:
        return [key.removeprefix(f"{self._folder}/") for key in self._state.keys(f"{self._folder}/{below}")]
