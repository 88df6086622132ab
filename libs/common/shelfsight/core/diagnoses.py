"""What `shelfsight doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """A fault stops shelfsight or loses data. A warning may be what the operator meant."""

    level: Literal["ok", "warning", "fault"]
    text: str
    fix: str = ""
