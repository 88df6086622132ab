"""The pieces of PromQL that the dashboards share."""

from collections.abc import Callable

from shelfsight.runtime import metrics

_READINGS = {one.name: one for one in vars(metrics).values() if isinstance(one, metrics.Reading)}
JOB = 'job="$job"'
COMPANY = f'{JOB}, company=~"$company"'
STORE = f'{COMPANY}, store=~"$store"'
ROUND = "1h"
"""Cameras send about every half hour, often all at once, so a shorter time may hold no frame."""


def rise(counter: str, chosen: str, by: str = "") -> str:
    return f"{_sum(by)}(increase(shelfsight_{counter}{{{chosen}}}[{ROUND}]))"


def level(reading: str, chosen: str, by: str = "") -> str:
    """Every replica reports the whole of a reading, so only one may count."""
    own_labels = ", ".join(_READINGS[name := f"shelfsight_{reading}"].labels)
    return f"{_sum(by)}(max by ({own_labels}) ({name}{{{chosen}}}))"


def share(total: Callable[[str, str, str], str], metric: str, chosen: str, part: str, by: str) -> str:
    return f"{total(metric, f'{chosen}, {part}', by)} / {total(metric, chosen, by)}"


def _sum(by: str) -> str:
    return f"sum by ({by}) " if by else "sum"
