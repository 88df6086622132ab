"""Metrics, health and logs."""

from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from shelfsight.core.settings.access import Listen, is_loopback
from shelfsight.core.settings.section import Positive, Section


class MonitoringSettings(Section):
    listen: Listen | None = None
    token: SecretStr | None = Field(default=None, min_length=16)
    """What Prometheus must send for the metrics, which hold every company's figures."""
    stuck_after_s: Positive = 600
    """Of one try at one event. It must exceed every server's timeout, or an outage would look like a hang."""
    survey_s: Positive = 60
    log_format: Literal["text", "json"] = "text"
    log_each_event: bool = False

    @model_validator(mode="after")
    def _is_not_left_open(self) -> Self:
        if self.listen and not (is_loopback(self.listen) or self.token):
            raise ValueError(f"other machines could reach {self.listen}, so set monitoring.token too")
        return self
