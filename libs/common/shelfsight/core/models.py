"""Model files, and the ones that ship in the package."""

from pathlib import Path
from typing import Literal, TypeAlias

from shelfsight.core.errors import InputError

_WEIGHTS = Path(__file__).with_name("weights")

SHIPPED_DETECTOR = _WEIGHTS / "detector.onnx"
SHIPPED_EMBEDDER = _WEIGHTS / "embedder.onnx"
SHIPPED_RANKER = _WEIGHTS / "ranker.ubj.gz"

Precision: TypeAlias = Literal["auto", "float32", "bfloat16"]


def read_model(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(path, "no such model file")
    return path.read_bytes()


def is_shipped(content: bytes) -> bool:
    return any(content == path.read_bytes() for path in (SHIPPED_DETECTOR, SHIPPED_EMBEDDER))
