"""A client of the configured Qdrant, with its key and certificates."""

from qdrant_client import QdrantClient

from shelfsight.core.settings.servers import QdrantSettings
from shelfsight.runtime.tls import client_context


def qdrant_client(settings: QdrantSettings, timeout_s: int) -> QdrantClient:
    return QdrantClient(
        settings.url,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
        timeout=timeout_s,
        check_compatibility=False,
        verify=client_context(settings.tls) if settings.tls else True,
    )
