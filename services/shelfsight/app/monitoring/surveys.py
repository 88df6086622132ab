"""Gauges are read from the servers, not kept up from events, so restarts and rebalances cannot put them out."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from shelfsight.app.pipeline import ROUTES
from shelfsight.app.routines import Routine
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.topics import Topic
from shelfsight.runtime import metrics
from shelfsight.runtime.metrics import Reading

Values: TypeAlias = Mapping[tuple[str, ...], float]

_LAG_EVERY_S = 15
_MOST_TIME_SURVEYING = 0.05
"""Of one core. A large installation is surveyed less often than `survey_s`."""


def surveys(system: System, services: Collection[Service]) -> Iterator[Routine]:
    """Every process measures every topic, as a stage's lag matters most while that stage is down."""
    settings = system.settings.monitoring
    if not settings.listen:
        return

    def survey(
        name: str, readings: Sequence[Reading], measure: Callable[[], Sequence[Values]], every_s: float
    ) -> Routine:
        def work() -> None:
            began_s = time.thread_time()
            values: Sequence[Values] = [{}] * len(readings)
            try:
                values = measure()
            finally:
                # After a failure there is no figure, so that an old one cannot outvote another replica's.
                for reading, own in zip(readings, values, strict=True):
                    reading.replace(own)
            system.stopping.wait((time.thread_time() - began_s) / _MOST_TIME_SURVEYING - every_s)

        return Routine(f"survey of {name}", work, every_s, at_once=True, longest_wait_s=every_s)

    yield survey("lag", [metrics.LAG], partial(_lag, system), min(_LAG_EVERY_S, settings.survey_s))
    if Service.QUERY in services:
        from shelfsight.app.monitoring.pre_labels import PreLabels
        from shelfsight.app.monitoring.stores import measure_stores

        of_stores = [metrics.PRODUCTS, metrics.OPEN_FINDINGS, metrics.CAMERAS, metrics.REVIEW_BACKLOG]
        yield survey("waiting", [metrics.INBOX, metrics.DEAD_LETTERS], partial(_waiting, system), settings.survey_s)
        yield survey("stores", of_stores, partial(measure_stores, system), settings.survey_s)
        yield survey("labels", [metrics.PRE_LABELS], PreLabels(system).measure, settings.survey_s)


def _lag(system: System) -> list[Values]:
    stages: dict[str, Service] = {source: service for service, (source, _) in ROUTES.items()}
    if system.settings.ingest.s3:
        stages[Topic.NOTIFICATIONS] = Service.INGEST
    return [{(stages[topic], topic): events for topic, events in system.bus.lag(stages).items()}]


def _waiting(system: System) -> list[Values]:
    return [{(): len(system.library.inbox.waiting())}, {(): system.library.dead_letters.count()}]
