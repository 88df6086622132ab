"""The web server of a process that runs query."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.web.backend import Backend
from shelfsight.web.server import web_app

_GRACE_S = 5


@contextmanager
def web_server(system: System) -> Iterator[str]:
    """Yields the page's address. Requests wait in the socket until the server's thread is ready for them."""
    config = uvicorn.Config(
        web_app(backend_of(system)), log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=_GRACE_S
    )
    server = uvicorn.Server(config)
    host, _, port = system.settings.web.listen.rpartition(":")
    with _listening(host, port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="web")
        address = f"http://{host}:{listener.getsockname()[1]}/"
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


def _listening(host: str, port: str) -> socket.socket:
    # An empty host would mean every interface, which should never happen by a slip.
    if not host or not port.isdecimal():
        raise InputError("web.listen", "expected an address and a port, such as 127.0.0.1:8750")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family)
    except (OSError, OverflowError):
        cause = "cannot listen there; it may be in use, so set `web.listen` to another address"
        raise InputError(f"{host}:{port}", cause) from None
