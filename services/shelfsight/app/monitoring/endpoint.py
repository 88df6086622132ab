"""`/metrics`, `/live` and `/ready`, on a port of their own."""

import hmac
import logging
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import disable_created_metrics, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from shelfsight.core.errors import InputError
from shelfsight.core.settings.monitoring import MonitoringSettings
from shelfsight.runtime.heartbeat import stuck_stages

log = logging.getLogger(__name__)


class _Server6(ThreadingWSGIServer):
    address_family = socket.AF_INET6


class _Request(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: object) -> None:
        """Probes would fill the log."""


@contextmanager
def endpoint(settings: MonitoringSettings, stopping: threading.Event) -> Iterator[threading.Event]:
    """Yields the event to set once the services have started."""
    started = threading.Event()
    if not settings.listen:
        yield started
        return
    disable_created_metrics()  # type: ignore[no-untyped-call]
    host, _, port = settings.listen.rpartition(":")
    try:
        server = (_Server6 if host.startswith("[") else ThreadingWSGIServer)((host.strip("[]"), int(port)), _Request)
    except OSError:
        cause = "cannot listen there; it may be in use, so set `monitoring.listen` to another address"
        raise InputError(settings.listen, cause) from None
    with server:
        server.set_app(_application(settings, started, stopping))
        threading.Thread(target=server.serve_forever, name="monitoring").start()
        log.info("the metrics are at http://%s:%d/metrics", host, server.server_port)
        try:
            yield started
        finally:
            server.shutdown()


def _application(settings: MonitoringSettings, started: threading.Event, stopping: threading.Event) -> WSGIApplication:
    """Neither probe asks a server anything: restarting every pod, or taking it out of service, ends no outage."""
    metrics: WSGIApplication = make_wsgi_app()

    def may_read(request: WSGIEnvironment) -> bool:
        if not settings.token:
            return True
        expected = f"Bearer {settings.token.get_secret_value().strip()}".encode()
        return hmac.compare_digest(request.get("HTTP_AUTHORIZATION", "").encode("latin-1"), expected)

    def answer(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        match request["PATH_INFO"]:
            case "/metrics" if may_read(request):
                return metrics(request, respond)
            case "/metrics":
                status, text = "401 Unauthorized", "send monitoring.token as a bearer token"
            case "/live" if stuck := stuck_stages(settings.stuck_after_s):
                status, text = "503 Service Unavailable", f"stuck: {', '.join(stuck)}"
            case "/ready" if stopping.is_set() or not started.is_set():
                status, text = "503 Service Unavailable", "stopping" if stopping.is_set() else "starting"
            case "/live" | "/ready":
                status, text = "200 OK", "ok"
            case _:
                status, text = "404 Not Found", "try /metrics, /live or /ready"
        respond(status, [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]

    return answer
