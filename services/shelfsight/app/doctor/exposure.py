"""Checks of who can reach the API and the page, and of what crosses the network in clear."""

from collections.abc import Iterator

from shelfsight.app.system import System
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.settings import Settings
from shelfsight.core.settings.access import is_loopback
from shelfsight.records.tokens import Tokens
from shelfsight.runtime.tls import ServerCertificate


def check_exposure(settings: Settings) -> Iterator[Diagnosis]:
    access, kafka = settings.access, settings.kafka
    if access.tls:
        ServerCertificate(access.tls)
        yield Diagnosis("ok", "the API and the page use TLS, and the key fits the certificate")
    elif not (is_loopback(settings.listen) and is_loopback(settings.web.listen)):
        fix = "Set access.tls, unless an ingress or a mesh encrypts these connections."
        yield Diagnosis("warning", "tokens and photos cross the network in clear", fix)
    elif settings.web.hosts and not access.require_tokens:
        fix = "Set access.require_tokens, unless the proxy admits only those who may see every company."
        yield Diagnosis("warning", "web.hosts suggests a proxy, and no token is asked for", fix)
    else:
        yield Diagnosis("ok", "only this machine can reach the API and the page")
    if kafka and kafka.sasl and kafka.sasl.mechanism == "PLAIN" and not kafka.tls:
        yield Diagnosis("warning", "Kafka's password crosses the network in clear", "Set kafka.tls.")


def check_tokens(system: System) -> Iterator[Diagnosis]:
    tokens = Tokens(system.blobs, system.clock)
    if working := sum(map(tokens.works, tokens.all())):
        yield Diagnosis("ok", f"{working:,} in force")
    else:
        yield Diagnosis("warning", "none is in force, so nobody can get in", "Run `shelfsight tokens create`.")
