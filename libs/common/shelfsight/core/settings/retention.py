"""How long frames and history are kept."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from shelfsight.core.settings.section import Section


def _read_days(typed: object) -> object:
    if isinstance(typed, str) and not typed.strip().isdecimal():
        if typed.strip().lower() != "forever":
            raise ValueError("expected a whole number of days, or forever")
        return None
    return typed


Days = Annotated[Annotated[int, Field(ge=1, le=36_500)] | None, BeforeValidator(_read_days)]


class RetentionSettings(Section):
    """Days count from a frame's arrival, so old footage that is loaded today is not gone tomorrow."""

    frames_days: Days = 35
    """Photos and their results. `tune` and `train ranker` learn from the last 30 days of them."""
    history_days: Days = 400
    """Intervals, tallies and the change stream. The default lets a week be compared with the same week last year."""
