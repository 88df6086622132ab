"""The one configuration. A section that names a server chooses it over what runs inside the process."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from shelfsight.core.errors import InputError
from shelfsight.core.settings.access import AccessSettings, LabelStudioSettings, Listen, WebSettings, is_loopback
from shelfsight.core.settings.files import describe_faults, read_yaml_mapping
from shelfsight.core.settings.findings import FindingSettings
from shelfsight.core.settings.monitoring import MonitoringSettings
from shelfsight.core.settings.recognition import IngestSettings, ModelSettings, RealgramSettings
from shelfsight.core.settings.retention import RetentionSettings
from shelfsight.core.settings.servers import KafkaSettings, QdrantSettings, RedisSettings, S3Settings, TritonSettings

_USUAL_FILE = Path("shelfsight.yaml")


class Settings(BaseSettings):
    """`SHELFSIGHT_KAFKA__SERVERS` in the environment sets `kafka.servers`, and overrides the file."""

    model_config = SettingsConfigDict(env_prefix="SHELFSIGHT_", env_nested_delimiter="__", extra="forbid", frozen=True)

    data_dir: Path = Path("shelfsight-data")
    namespace: str = Field(default="shelfsight", pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")
    listen: Listen = "127.0.0.1:50051"
    access: AccessSettings = AccessSettings()
    models: ModelSettings = ModelSettings()
    ingest: IngestSettings = IngestSettings()
    naming: Literal["ranker", "realgram"] = "ranker"
    realgram: RealgramSettings = RealgramSettings()
    findings: FindingSettings = FindingSettings()
    retention: RetentionSettings = RetentionSettings()
    monitoring: MonitoringSettings = MonitoringSettings()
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

    @model_validator(mode="after")
    def _is_not_left_open(self) -> Self:
        for name, listen in (("listen", self.listen), ("web.listen", self.web.listen)):
            if not (is_loopback(listen) or self.access.require_tokens):
                raise ValueError(
                    f"{name}: other machines could reach {listen}, so set access.require_tokens to true, "
                    "and make tokens with `shelfsight tokens create`"
                )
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
