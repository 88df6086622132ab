"""Where the models that ship in the package are."""

from pathlib import Path

_WEIGHTS = Path(__file__).with_name("weights")

SHIPPED_DETECTOR = _WEIGHTS / "detector.onnx"
SHIPPED_EMBEDDER = _WEIGHTS / "embedder.onnx"
SHIPPED_RANKER = _WEIGHTS / "ranker.ubj.gz"
