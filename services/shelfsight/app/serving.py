"""Runs services until it is told to stop: their stages, ingest's sources, the gRPC server and the page."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from shelfsight.adapters.watched_folder import WatchedFolder
from shelfsight.app.grpc_server import grpc_server
from shelfsight.app.monitoring.endpoint import endpoint
from shelfsight.app.monitoring.surveys import surveys
from shelfsight.app.notifying import notifying
from shelfsight.app.pipeline import runner_of, running, sole_runner, stage_handlers
from shelfsight.app.routines import repeating, stop_on_signals
from shelfsight.app.services import Service
from shelfsight.app.system import System, s3_blobs
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.settings import Settings
from shelfsight.core.times import HOUR_MS
from shelfsight.core.topics import Topic
from shelfsight.ingest.delivery import Delivery, deliver, from_inbox
from shelfsight.ingest.notifications import Notifications
from shelfsight.ingest.watcher import Source, Watcher
from shelfsight.runtime.metrics import OUTAGES, STAGE_RUNNING
from shelfsight.runtime.runner import patiently
from shelfsight.runtime.wire import Wire

_INBOX_POLL_S = 0.1
_TURN_S = 2.0
"""How long a backlog of frames may keep a new label waiting."""
_MOST_TIME_LISTING = 0.1
"""A source with many files is listed less often than `poll_s`."""

log = logging.getLogger(__name__)


def serve(system: System, services: Collection[Service], on_page: Callable[[str], None] = lambda _: None) -> None:
    """Until SIGINT or SIGTERM. `on_page` is told the page's address."""
    stop_on_signals(system.stopping)
    # An outage is raised only to one who is stopping.
    with suppress(OutageError), ExitStack() as stack:
        # First, so that a process that is still waiting for a server is seen to be alive.
        ready = stack.enter_context(endpoint(system.settings.monitoring, system.stopping))
        watchers, _ = stack.enter_context(started(system, services))
        stack.enter_context(repeating(surveys(system, services), system.stopping))
        if Service.QUERY in services:
            from shelfsight.app.web_server import web_server

            address = stack.enter_context(web_server(system))
            log.info("the page is at %s", address)
            on_page(address)
        for service in services:
            STAGE_RUNNING.labels(service).set(1)
        ready.set()
        if Service.INGEST in services:
            feed(system, watchers)
        system.stopping.wait()
    log.info("stopped")


@contextmanager
def started(system: System, services: Collection[Service]) -> Iterator[tuple[list[Watcher], str]]:
    """Yields ingest's watchers, and the address that gRPC listens on."""
    settings = system.settings
    if not settings.kafka and set(services) != set(Service):
        raise InputError("kafka", "not configured, so the services cannot run apart; `shelfsight run` runs them all")
    sources = sources_of(settings) if Service.INGEST in services else {}
    with sole_runner(system):
        handlers = stage_handlers(system, services)
        frames, patience_s = system.library.frames, settings.ingest.upload_patience_s
        watchers = [Watcher(source, frames, system.state, system.clock, patience_s) for source in sources.values()]
        if settings.ingest.s3 and "s3" in sources:
            notifications = Notifications(sources["s3"], settings.ingest.s3, frames)
            handlers[Topic.NOTIFICATIONS] = runner_of(system).guarded(Service.INGEST, notifications.handle)
        with running(system, handlers), notifying(system, services), grpc_server(system, services) as address:
            doing = [f"gRPC on {address}"] * bool(address) + [f"watching {one.name}" for one in sources.values()]
            log.info("running %s", "; ".join([", ".join(services), *doing]))
            yield watchers, address


def feed(system: System, watchers: Collection[Watcher]) -> None:
    """Carries the inbox and the watchers' files to the bus, until the system stops."""
    due_s, swept_ms = dict.fromkeys(watchers, 0.0), 0

    @OUTAGES.labels(Service.INGEST).count_exceptions(OutageError)
    def turn() -> bool:
        nonlocal swept_ms
        deliveries, turn_s = from_inbox(system.library.inbox), _TURN_S
        for watcher in [one for one in watchers if due_s[one] <= time.monotonic()]:
            began_s = time.monotonic()
            found = _poll(watcher)
            rest_s = (time.monotonic() - began_s) / _MOST_TIME_LISTING
            due_s[watcher] = 0 if found else time.monotonic() + max(system.settings.ingest.poll_s, rest_s)
            deliveries, turn_s = deliveries + found, max(turn_s, rest_s)
        end_s = time.monotonic() + turn_s
        deliver(deliveries, system.bus, lambda: system.stopping.is_set() or time.monotonic() > end_s)
        if system.clock() - swept_ms > HOUR_MS:
            swept_ms = system.clock()
            Wire(system.blobs, system.bus.largest_value).sweep(swept_ms, system.library.dead_letters.all())
        return bool(deliveries)

    with suppress(OutageError):
        while not system.stopping.is_set():
            if not patiently(turn, system.stopping):
                system.library.inbox.wait(_INBOX_POLL_S)


def _poll(watcher: Watcher) -> list[Delivery]:
    """One source's outage must not hold up the others."""
    try:
        return watcher.poll()
    except OutageError as error:
        OUTAGES.labels(Service.INGEST).inc()
        log.warning("%s; trying again", error)
        return []


def sources_of(settings: Settings) -> dict[str, Source]:
    folder, s3, own = settings.ingest.folder, settings.ingest.s3, settings.s3
    sources = {}
    if folder:
        if not folder.is_dir():
            raise InputError(folder, "no such folder to watch")
        sources["folder"] = Source(str(folder.resolve()), WatchedFolder(folder))
    if s3:
        prefix = s3.prefix.strip("/")
        if own and own.bucket == s3.bucket and f"{own.prefix.strip('/')}/".startswith(prefix and f"{prefix}/"):
            raise InputError("ingest.s3", "it holds shelfsight's own records; watch another prefix or bucket")
        sources["s3"] = Source(f"s3://{s3.bucket}/{prefix}".rstrip("/"), s3_blobs(s3))
    return sources
