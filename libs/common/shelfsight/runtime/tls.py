"""Reads certificates and keys, and names the file when one cannot be used."""

import ssl
from pathlib import Path

from shelfsight.core.errors import InputError
from shelfsight.core.settings.servers import ClientTls


def read_pem(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from None
    if b"-----BEGIN " not in content:
        raise InputError(path, "not a certificate or key in PEM format")
    return content


def load_identity(context: ssl.SSLContext, cert_file: Path, key_file: Path) -> None:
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
        load_identity(context, tls.cert_file, tls.key_file)
    return context
