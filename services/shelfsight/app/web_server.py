"""The web server of a process that runs query."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.settings.access import ServerTls
from shelfsight.runtime.tls import ServerCertificate
from shelfsight.web.backend import Backend
from shelfsight.web.server import web_app

_GRACE_S = 5


@contextmanager
def web_server(system: System) -> Iterator[str]:
    """Yields the page's address. Requests wait in the socket until the server's thread is ready for them."""
    tls = system.settings.access.tls
    context = _tls_context(tls) if tls else None
    config = uvicorn.Config(
        web_app(backend_of(system)),
        log_config=None,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_S,
        ssl_context_factory=(lambda *_: context) if context else None,
    )
    server = uvicorn.Server(config)
    host, _, port = system.settings.web.listen.rpartition(":")
    with _listening(host, port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="web")
        address = f"{'https' if tls else 'http'}://{host}:{listener.getsockname()[1]}/"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def backend_of(system: System) -> Backend:
    return Backend(
        system.settings,
        system.blobs,
        system.library,
        system.query,
        system.review,
        lambda company, store, pixels: system.photo_reader(company, store).read(pixels),
        lambda pixels: system.detector(system.library.models.bundles().active).detect(pixels).obstructions,
        system.clock,
    )


def _tls_context(tls: ServerTls) -> ssl.SSLContext:
    certificate = ServerCertificate(tls)

    def use_current(connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        connection.context = certificate.current().context

    context = certificate.current().context
    context.sni_callback = use_current
    return context


def _listening(host: str, port: str) -> socket.socket:
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError:
        cause = "cannot listen there; it may be in use, so set `web.listen` to another address"
        raise InputError(f"{host}:{port}", cause) from None
