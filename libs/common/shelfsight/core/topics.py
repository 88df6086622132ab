"""The bus's topics. Each is named for what has happened to the events on it."""

from enum import StrEnum


class Topic(StrEnum):
    NOTIFICATIONS = "notifications"
    """S3's own JSON, about new files in the watched bucket."""
    ARRIVED = "arrived"
    INGESTED = "ingested"
    DETECTED = "detected"
    EMBEDDED = "embedded"
    SEARCHED = "searched"
    FUSED = "fused"
    TRACKED = "tracked"
    FINDINGS = "findings"
    """FindingEvent messages, keyed by shelf. Only other systems read it."""
    DEAD_LETTERS = "dead-letters"
