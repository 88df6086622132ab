"""The bus port as bounded queues inside this process.

Nothing here survives a crash. So a message is safe only once everything that it led to has been handled, and until
then no other message with its key is let in. A stage is therefore never more than one event ahead of the last stage
for any camera, and after a restart need repeat only its last output.
"""

import math
import threading
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue

from shelfsight.core.errors import OutageError
from shelfsight.core.ports import Handler, Message


@dataclass
class _Journey:
    """A sent message, and how many that it led to are still waiting."""

    key: str
    waiting: int = 1
    done: Future[None] = field(default_factory=Future)


class MemoryBus:
    largest_value = math.inf

    def __init__(self, capacity: int = 4) -> None:
        """`capacity` bounds the sent messages under way, and so every queue."""
        self._capacity = capacity
        self._queues: dict[str, SimpleQueue[tuple[Message, _Journey] | None]] = {}
        self._threads: list[threading.Thread] = []
        self._journeys: dict[str, _Journey] = {}
        self._unfinished: Counter[str] = Counter()
        self._room = threading.Condition()
        self._closed = False

    def start(self, handlers: Mapping[str, Handler], on_failure: Callable[[BaseException], None]) -> None:
        self._queues = {topic: SimpleQueue() for topic in handlers}
        for topic, handler in handlers.items():
            self._threads.append(threading.Thread(None, self._work, topic, (topic, handler, on_failure), daemon=True))
            self._threads[-1].start()

    def send(self, message: Message) -> Future[None]:
        with self._room:
            self._room.wait_for(
                lambda: self._closed or (message.key not in self._journeys and len(self._journeys) < self._capacity)
            )
            if self._closed:
                raise OutageError("the bus has stopped")
            journey = self._journeys[message.key] = _Journey(message.key)
            self._enqueue(message, journey)
        return journey.done

    def lag(self, topics: Collection[str]) -> dict[str, int]:
        return {topic: self._unfinished[topic] for topic in topics}

    def stop(self) -> None:
        self._close()
        for thread in self._threads:
            thread.join()

    def _enqueue(self, message: Message, journey: _Journey) -> None:
        self._unfinished[message.topic] += 1
        self._queues[message.topic].put((message, journey))

    def _work(self, topic: str, handler: Handler, on_failure: Callable[[BaseException], None]) -> None:
        try:
            while (item := self._queues[topic].get()) and not self._closed:
                message, journey = item
                outputs = [output for output in handler(message) if output.topic in self._queues]
                with self._room:
                    self._unfinished[topic] -= 1
                    journey.waiting += len(outputs) - 1
                    for output in outputs:
                        self._enqueue(output, journey)
                    if not journey.waiting and not self._closed:
                        del self._journeys[journey.key]
                        journey.done.set_result(None)
                        self._room.notify_all()
        except BaseException as error:
            on_failure(error)
            self._close()

    def _close(self) -> None:
        with self._room:
            self._closed = True
            while self._journeys:
                self._journeys.popitem()[1].done.set_exception(OutageError("the bus has stopped"))
            for queue in self._queues.values():
                queue.put(None)
            self._room.notify_all()
