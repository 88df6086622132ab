"""Puts what the sources have found on the bus, and tells them only once it is safe there."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from shelfsight.core.ports import Bus, Message
from shelfsight.runtime.inbox import Inbox

_MOST_FROM_INBOX = 256


@dataclass(frozen=True)
class Delivery:
    message: Message
    confirm: Callable[[], None]


def from_inbox(inbox: Inbox) -> list[Delivery]:
    # A listing may miss a message that is posted meanwhile, and show a later one. A second listing has both.
    seen = inbox.waiting()
    keys = [key for key in inbox.waiting() if key <= seen[-1]][:_MOST_FROM_INBOX] if seen else []
    return [Delivery(message, partial(inbox.discard, key)) for key in keys if (message := inbox.open(key))]


def deliver(deliveries: Sequence[Delivery], bus: Bus, enough: Callable[[], bool] = lambda: False) -> None:
    """A message waits for the one before it with its key, so that a failed send cannot be overtaken.

    Once `enough` is true, the rest are left for their sources to offer again.
    """
    unconfirmed: deque[tuple[Future[None], Delivery]] = deque()
    for delivery in _taking_turns(deliveries):
        while any(one.message.key == delivery.message.key for _, one in unconfirmed) or (
            unconfirmed and unconfirmed[0][0].done()
        ):
            _confirm(*unconfirmed.popleft())
        unconfirmed.append((bus.send(delivery.message), delivery))
        if enough():
            break
    for sent, delivery in unconfirmed:
        _confirm(sent, delivery)


def _confirm(sent: Future[None], delivery: Delivery) -> None:
    sent.result()
    delivery.confirm()


def _taking_turns(deliveries: Sequence[Delivery]) -> Iterator[Delivery]:
    by_key: dict[str, list[Delivery]] = defaultdict(list)
    for delivery in deliveries:
        by_key[delivery.message.key].append(delivery)
    return (delivery for turn in zip_longest(*by_key.values()) for delivery in turn if delivery)
