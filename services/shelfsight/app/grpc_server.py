"""The gRPC server of a process that runs ingest, query or both."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from shelfsight.app.grpc_gate import GateInterceptor
from shelfsight.app.services import Service
from shelfsight.app.system import System
from shelfsight.core.errors import InputError
from shelfsight.core.settings.access import LARGEST_REQUEST_BYTES, ServerTls
from shelfsight.ingest.upload import UploadApi
from shelfsight.records.gate import Gate
from shelfsight.records.tokens import Tokens
from shelfsight.runtime.tls import ServerCertificate
from shelfsight.v1 import ingest_pb2_grpc, query_pb2_grpc, store_pb2_grpc

_THREADS = 48
_MOST_CALLS = 4096
"""Every camera of a chain may call on the half hour. A call that waits for a thread has not been read yet."""
_GRACE_S = 5
_OPTIONS = {
    "grpc.max_receive_message_length": LARGEST_REQUEST_BYTES,
    "grpc.server.max_pending_requests": _MOST_CALLS,
    "grpc.server.max_pending_requests_hard_limit": _MOST_CALLS,
    # Or gRPC would take in the whole photo of every call that waits.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 64 * 2**10,
    # gRPC would otherwise let two installations share a port, and split the calls between them.
    "grpc.so_reuseport": 0,
}


@contextmanager
def grpc_server(system: System, services: Collection[Service]) -> Iterator[str]:
    """Yields the address that it listens on, or nothing if these services have no API."""
    if not {Service.INGEST, Service.QUERY} & set(services):
        yield ""
        return
    gate = Gate(system.settings.access, Tokens(system.blobs, system.clock))
    server = grpc.server(
        ThreadPoolExecutor(_THREADS),
        interceptors=[GateInterceptor(gate)],
        options=list(_OPTIONS.items()),
        maximum_concurrent_rpcs=_MOST_CALLS,
    )
    names = []
    if Service.INGEST in services:
        ingest_pb2_grpc.add_IngestServiceServicer_to_server(UploadApi(system.library, system.clock), server)
        names.append("shelfsight.v1.IngestService")
    if Service.QUERY in services:
        _add_query(system, server)
        names += ["shelfsight.v1.QueryService", "shelfsight.v1.StoreService"]
    checker = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    for name in names:
        checker.set(name, health_pb2.HealthCheckResponse.SERVING)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

    listen, tls = system.settings.listen, system.settings.access.tls
    try:
        port = server.add_secure_port(listen, _credentials(tls)) if tls else server.add_insecure_port(listen)
    except RuntimeError:
        raise InputError(listen, "cannot listen there; it may be in use, so set `listen` to another address") from None
    server.start()
    try:
        yield f"{listen.rpartition(':')[0]}:{port}"
    finally:
        system.stopping.set()
        checker.enter_graceful_shutdown()
        server.stop(_GRACE_S).wait()


def _credentials(tls: ServerTls) -> grpc.ServerCredentials:
    certificate = ServerCertificate(tls)

    def current() -> grpc.ServerCertificateConfiguration:
        identity = certificate.current()
        return grpc.ssl_server_certificate_configuration([(identity.key, identity.cert)])

    return grpc.dynamic_ssl_server_credentials(current(), current)


def _add_query(system: System, server: grpc.Server) -> None:
    from shelfsight.query.api import QueryApi
    from shelfsight.query.store_api import StoreApi
    from shelfsight.query.streams import Streams

    query, streams = system.query, Streams(system.stopping)
    api = QueryApi(
        query.shelves,
        system.library,
        lambda company, store, pixels: system.photo_reader(company, store).read(pixels),
        streams,
    )
    query_pb2_grpc.add_QueryServiceServicer_to_server(api, server)
    store_pb2_grpc.add_StoreServiceServicer_to_server(StoreApi(query, streams), server)
