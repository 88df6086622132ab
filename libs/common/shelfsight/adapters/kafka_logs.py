"""While a broker is away, aiokafka logs each attempt to reach it: about a hundred lines a second in each process."""

import logging
from functools import cache

_NOISY = ("aiokafka", "aiokafka.consumer.fetcher", "aiokafka.consumer.group_coordinator", "aiokafka.producer.sender")
_QUIET_S = 10


@cache
def hush_repeats() -> None:
    """Each of its logging calls is then heard once in ten seconds."""
    heard_s: dict[tuple[str, int], float] = {}

    def is_news(record: logging.LogRecord) -> bool:
        call = record.pathname, record.lineno
        if abs(record.created - heard_s.get(call, 0)) < _QUIET_S:
            return False
        heard_s[call] = record.created
        return True

    for name in _NOISY:
        logging.getLogger(name).addFilter(is_news)
