"""The servers of a cluster."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from shelfsight.core.settings.section import Positive, Section


class ClientTls(Section):
    ca_file: Path | None = None
    """For a server whose certificate the system does not trust."""
    cert_file: Path | None = None
    key_file: Path | None = None

    @model_validator(mode="after")
    def _is_paired(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("a client certificate needs both cert_file and key_file")
        return self


def _switched(value: object) -> object:
    """`tls: true` is TLS with the system's authorities."""
    switch: dict[str, object] = {"true": {}, "false": None}
    return switch.get(str(value).lower(), value)


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must begin with https:// or http://")
    if "@" in parts.netloc:
        raise ValueError("it is shown in logs, so it cannot hold a user name or password")
    return url


Tls = Annotated[ClientTls | None, BeforeValidator(_switched)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class SaslSettings(Section):
    mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    username: str
    password: SecretStr


class KafkaSettings(Section):
    servers: str
    partitions: int = Field(default=12, ge=1)
    replication_factor: int = Field(default=1, ge=1)
    session_timeout_s: Positive = 20
    tls: Tls = None
    sasl: SaslSettings | None = None


class RedisSettings(Section):
    url: SecretStr
    username: str | None = None
    password: SecretStr | None = None
    tls: Tls = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        url = self.url.get_secret_value()
        try:
            parts = urlsplit(url)
            readable = parts.port != 0 and "@" not in url.partition(parts.netloc or "//")[2]
        except ValueError:
            readable = False
        # The client's own complaint would quote the part that it took for a port or a host.
        if not readable:
            raise ValueError("the url cannot be read; give a password that holds / ? or # as redis.password")
        if parts.scheme not in ("rediss", "redis", "unix"):
            raise ValueError("the url must begin with rediss://, redis:// or unix://")
        if self.tls and parts.scheme != "rediss":
            raise ValueError("with tls, the url must begin with rediss://")
        return self


class QdrantSettings(Section):
    url: WebAddress
    api_key: SecretStr | None = None
    tls: Tls = None

    @model_validator(mode="after")
    def _is_encrypted_if_asked(self) -> Self:
        if self.tls and not self.url.startswith("https:"):
            raise ValueError("with tls, the url must begin with https://")
        return self


class TritonSettings(Section):
    address: str
    token: SecretStr | None = None
    """What Triton was given in `--grpc-restricted-protocol=<protocols>:token=<token>`."""
    gpu: bool = False
    """Models are written in half precision for a GPU, and embed sends it whole JPEG files to decode and cut."""
    tls: Tls = None


class S3Settings(Section):
    """Without keys, the AWS environment variables or the machine's own role are used."""

    bucket: str
    prefix: str = ""
    endpoint: WebAddress | None = None
    region: str = "us-east-1"
    access_key_id: str | None = None
    secret_access_key: SecretStr | None = None
    ca_file: Path | None = None
