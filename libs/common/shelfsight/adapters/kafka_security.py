"""TLS and SASL, as Faust and aiokafka each take them."""

from typing import Any

from faust.auth import SASLCredentials, SSLCredentials
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from shelfsight.core.settings.servers import KafkaSettings
from shelfsight.runtime.tls import client_context


def faust_credentials(settings: KafkaSettings) -> SASLCredentials | SSLCredentials | None:
    context = client_context(settings.tls) if settings.tls else None
    if sasl := settings.sasl:
        password = sasl.password.get_secret_value()
        return SASLCredentials(username=sasl.username, password=password, mechanism=sasl.mechanism, ssl_context=context)
    return SSLCredentials(context) if context else None


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """For any of aiokafka's clients."""
    return {"bootstrap_servers": settings.servers, **credentials_to_aiokafka_auth(faust_credentials(settings))}
