"""Where frames come from, and how their products are named."""

from pathlib import Path

from pydantic import Field

from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER, SHIPPED_RANKER, Precision
from shelfsight.core.settings.section import Positive, Section, Share
from shelfsight.core.settings.servers import S3Settings


class ModelSettings(Section):
    detector: Path = SHIPPED_DETECTOR
    embedder: Path = SHIPPED_EMBEDDER
    ranker: Path = SHIPPED_RANKER
    precision: Precision = "auto"
    full_pass_every: int = Field(default=48, ge=1)
    """In frames of a camera. At 1, nothing is reused. Raising it lets a change too faint to notice wait longer."""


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
