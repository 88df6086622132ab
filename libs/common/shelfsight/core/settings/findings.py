"""When findings are raised, and who is told."""

import base64
import re
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, model_validator

from shelfsight.core.settings.section import Positive, Section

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
    webhooks: dict[Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")], WebhookSettings] = Field(default={})
