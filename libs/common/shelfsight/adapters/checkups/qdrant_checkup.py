"""Whether Qdrant answers, and takes the key."""

from collections.abc import Iterator

from qdrant_client.http.exceptions import ApiException

from shelfsight.adapters.outages import outage_of
from shelfsight.adapters.qdrant_connection import qdrant_client
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.settings.servers import QdrantSettings

_TIMEOUT_S = 60


def check_qdrant(settings: QdrantSettings, namespace: str) -> Iterator[Diagnosis]:
    with outage_of("Qdrant", ApiException):
        qdrant_client(settings, _TIMEOUT_S).collection_exists(namespace)
    yield Diagnosis("ok", "it answers")
