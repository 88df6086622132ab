"""The services' log. Every line written while an event is handled names its stage, camera and frame."""

import logging
from collections.abc import Callable

import structlog
from structlog.contextvars import get_contextvars
from structlog.typing import Processor

from shelfsight.app.problems import printable
from shelfsight.core.settings import Settings
from shelfsight.core.settings.masking import masking
from shelfsight.runtime.runner import event_log


def start_logging(settings: Settings) -> None:
    """Other libraries log only their warnings: httpx would otherwise print webhooks' addresses, which are secrets."""
    handler, mask = logging.StreamHandler(), masking(settings)
    handler.setFormatter(_as_json(mask) if settings.monitoring.log_format == "json" else _AsText(mask))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("shelfsight").setLevel(logging.INFO)
    event_log.setLevel(logging.DEBUG if settings.monitoring.log_each_event else logging.INFO)


def _as_json(mask: Callable[[str], str]) -> logging.Formatter:
    steps: list[Processor] = [
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.TimeStamper("iso", key="time"),
        structlog.processors.format_exc_info,
        structlog.processors.EventRenamer("message"),
        # Before the rendering, whose escapes would disguise a secret.
        lambda _, __, line: {name: mask(one) if isinstance(one, str) else one for name, one in line.items()},
        structlog.processors.JSONRenderer(),
    ]
    fields: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.contextvars.merge_contextvars,
    ]
    return structlog.stdlib.ProcessorFormatter(processors=steps, foreign_pre_chain=fields)


class _AsText(logging.Formatter):
    def __init__(self, mask: Callable[[str], str]) -> None:
        super().__init__()
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        return self._mask(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        fields = (f"{name}={value}" for name, value in sorted(get_contextvars().items()))
        return printable(" ".join([self.formatTime(record), record.levelname, record.message, *fields]))
