"""The one configuration. A section that names a server chooses it over what runs inside the process."""

import base64
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from shelfsight.core.errors import InputError
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER, SHIPPED_RANKER

_USUAL_FILE = Path("shelfsight.yaml")

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
_FindingKind = Literal[
    "out_of_stock",
    "low_stock",
    "misplaced",
    "planogram_mismatch",
    "unknown_product",
    "camera_silent",
    "camera_blocked",
    "camera_dark",
    "camera_moved",
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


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


class ModelSettings(Section):
    detector: Path = SHIPPED_DETECTOR
    embedder: Path = SHIPPED_EMBEDDER
    ranker: Path = SHIPPED_RANKER


class IngestSettings(Section):
    folder: Path | None = None
    s3: S3Settings | None = None
    poll_s: Positive = 1
    upload_patience_s: float = Field(default=30, ge=0)


class RealgramSettings(Section):
    trust: float = Field(default=0.04, ge=0)
    """Raising it settles more look-alikes by what stood there, and follows a real change less readily."""
    half_life_days: Positive = 10
    """Raising it lets an old labelling count nearly as much as yesterday's."""
    overlap_strength: Share = 0.8
    """At 0 a product gains anywhere on its shelf; at 1, only where it was labelled."""


class WebhookSettings(Section):
    url: SecretStr
    secret: SecretStr
    company: str = "default"
    store: str = ""
    kinds: tuple[_FindingKind, ...] = ()

    @property
    def key(self) -> bytes:
        """A secret in the form of Standard Webhooks is base64, and any other is used as it is."""
        secret = self.secret.get_secret_value()
        return base64.b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not re.fullmatch(r"https?://[^\s/]\S*", self.url.get_secret_value()):
            raise ValueError("the url must begin with https:// or http://")
        if len(self.key) < 16:
            raise ValueError("the secret must have at least 16 bytes")
        return self


class FindingSettings(Section):
    silent_after_minutes: Positive = 100
    """Of opening time. It lets a half-hourly camera miss two frames."""
    webhooks: dict[Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")], WebhookSettings] = {}


class WebSettings(Section):
    listen: str = "127.0.0.1:8750"
    hosts: tuple[str, ...] = ()
    """Names by which browsers may reach the page, besides localhost and IP addresses."""
    blur_people: bool = True


class LabelStudioSettings(Section):
    url: str
    token: SecretStr
    photo_urls: tuple[str, ...] = ()
    """Beginnings of other addresses that tasks' photos may be fetched from, such as a bucket's."""


class Settings(BaseSettings):
    """`SHELFSIGHT_KAFKA__SERVERS` in the environment sets `kafka.servers`, and overrides the file."""

    model_config = SettingsConfigDict(env_prefix="SHELFSIGHT_", env_nested_delimiter="__", extra="forbid", frozen=True)

    data_dir: Path = Path("shelfsight-data")
    namespace: str = Field(default="shelfsight", pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")
    listen: str = "127.0.0.1:50051"
    models: ModelSettings = ModelSettings()
    ingest: IngestSettings = IngestSettings()
    naming: Literal["ranker", "realgram"] = "ranker"
    realgram: RealgramSettings = RealgramSettings()
    findings: FindingSettings = FindingSettings()
    web: WebSettings = WebSettings()
    label_studio: LabelStudioSettings | None = None
    kafka: KafkaSettings | None = None
    redis: RedisSettings | None = None
    qdrant: QdrantSettings | None = None
    triton: TritonSettings | None = None
    s3: S3Settings | None = None

    @model_validator(mode="after")
    def _shares_its_storage(self) -> Self:
        if self.kafka and not (self.redis and self.qdrant and self.s3):
            raise ValueError("services on Kafka must share their storage, so kafka needs redis, qdrant and s3 too")
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | None = None) -> Settings:
    """With no path: the file that SHELFSIGHT_CONFIG names, else shelfsight.yaml if there is one."""
    path = path or (Path(named) if (named := os.environ.get("SHELFSIGHT_CONFIG")) else None)
    path = path or (_USUAL_FILE if _USUAL_FILE.exists() else None)
    values = read_yaml_mapping(path) if path else {}
    try:
        return Settings(**values)  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(path or "the environment", describe_faults(error)) from None
    except SettingsError as error:
        raise InputError("the environment", str(error)) from None


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of two entries with one name."""
        met = set()
        for key, _ in node.value:
            if str(key.value) in met:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            met.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml_mapping(path: Path) -> dict[str, object]:
    """Every value comes as text, so that `007`, `no` and `08:00` stay as they were typed."""
    try:
        document = yaml.load(path.read_bytes(), _TextLoader) or {}
    except OSError as error:
        raise InputError(path, str(error.strerror).lower()) from error
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(path, f"not valid YAML{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(path, "not YAML text; save it as UTF-8") from None
    if not isinstance(document, dict):
        raise InputError(path, "expected lines of `name: value`")
    return document


def describe_faults(error: ValidationError) -> str:
    """Each with its place, and without its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        reason = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(": ".join(filter(None, [".".join(map(str, fault["loc"])), reason])))
    return "; ".join(faults)
