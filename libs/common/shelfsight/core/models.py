"""Model files, and the ones that ship in the package."""

from pathlib import Path
from typing import Literal, TypeAlias

from shelfsight.core.errors import InputError

_WEIGHTS = Path(__file__).with_name("weights")

SHIPPED_DETECTOR = _WEIGHTS / "detector.onnx"
SHIPPED_EMBEDDER = _WEIGHTS / "embedder.onnx"
SHIPPED_RANKER = _WEIGHTS / "ranker.ubj.gz"

Precision: TypeAlias = Literal["auto", "full", "half"]
"""Half is bfloat16 on a processor that has it, and float16 on a GPU."""


def read_model(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(path, "no such model file")
    return path.read_bytes()


def runs_in_half(content: bytes, precision: Precision) -> bool:
    """Only the shipped models are known to keep their accuracy, so `auto` means half for those alone."""
    if precision == "auto":
        return any(content == path.read_bytes() for path in (SHIPPED_DETECTOR, SHIPPED_EMBEDDER))
    return precision == "half"
