"""A client of the configured Triton, with its token and certificates."""

from typing import Any

import grpc
from tritonclient.grpc import InferenceServerClient

from shelfsight.core.settings.servers import TritonSettings
from shelfsight.runtime.tls import client_context, read_pem

_TOKEN_HEADER = "triton-grpc-protocol-token"


def triton_client(settings: TritonSettings) -> InferenceServerClient:
    credentials = None
    if tls := settings.tls:
        # gRPC would report a key that does not fit its certificate as an outage.
        client_context(tls)
        files = (tls.ca_file, tls.key_file, tls.cert_file)
        credentials = grpc.ssl_channel_credentials(*(read_pem(path) if path else None for path in files))
    client = InferenceServerClient(settings.address, creds=credentials)
    if token := settings.token:

        def add_token(request: Any) -> None:
            request.headers[_TOKEN_HEADER] = token.get_secret_value()

        client.register_plugin(add_token)
    return client
