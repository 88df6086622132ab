"""The servers of a cluster."""

from pydantic import Field, SecretStr

from shelfsight.core.settings.section import Positive, Section


class KafkaSettings(Section):
    servers: str
    partitions: int = Field(default=12, ge=1)
    replication_factor: int = Field(default=1, ge=1)
    session_timeout_s: Positive = 20


class RedisSettings(Section):
    url: SecretStr


class QdrantSettings(Section):
    url: str
    api_key: SecretStr | None = None


class TritonSettings(Section):
    address: str


class S3Settings(Section):
    """Without keys, the AWS environment variables or the machine's own role are used."""

    bucket: str
    prefix: str = ""
    endpoint: str | None = None
    region: str = "us-east-1"
    access_key_id: str | None = None
    secret_access_key: SecretStr | None = None
