"""Reads certificates and keys, and names the file when one cannot be used."""

import logging
import ssl
from dataclasses import dataclass
from pathlib import Path

from shelfsight.core.errors import InputError
from shelfsight.core.settings.access import ServerTls
from shelfsight.core.settings.servers import ClientTls

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    cert: bytes
    key: bytes
    context: ssl.SSLContext


class ServerCertificate:
    """Follows its files, which an issuer such as cert-manager renews while the server runs."""

    def __init__(self, tls: ServerTls) -> None:
        self._tls = tls
        self._identity = self._load()
        self._fault = ""

    def current(self) -> Identity:
        try:
            if read_pem(self._tls.cert_file) != self._identity.cert:
                self._identity, self._fault = self._load(), ""
        except InputError as error:
            if self._fault != str(error):
                log.warning("%s; the last good certificate stays in use", error)
            self._fault = str(error)
        return self._identity

    def _load(self) -> Identity:
        cert, key = read_pem(self._tls.cert_file), read_pem(self._tls.key_file)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        _load_key_pair(context, self._tls.cert_file, self._tls.key_file)
        return Identity(cert, key, context)


def read_pem(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from None
    if b"-----BEGIN " not in content:
        raise InputError(path, "not a certificate or key in PEM format")
    return content


def _load_key_pair(context: ssl.SSLContext, cert_file: Path, key_file: Path) -> None:
    read_pem(cert_file)
    # OpenSSL would stop to ask for the password on the terminal.
    if b"ENCRYPTED" in read_pem(key_file):
        raise InputError(key_file, "the key has a password; `openssl pkey` writes a copy without one")
    try:
        context.load_cert_chain(cert_file, key_file)
    except ssl.SSLError:
        raise InputError(cert_file, f"not a certificate whose key is in {key_file}") from None


def client_context(tls: ClientTls) -> ssl.SSLContext:
    if tls.ca_file:
        read_pem(tls.ca_file)
    try:
        context = ssl.create_default_context(cafile=tls.ca_file)
    except ssl.SSLError:
        raise InputError(str(tls.ca_file), "it holds no certificate") from None
    if tls.cert_file and tls.key_file:
        _load_key_pair(context, tls.cert_file, tls.key_file)
    return context
