"""A matrix product of bytes. NumPy has no fast one, and ONNX Runtime's takes a third of the time of floats."""

from functools import cache
from pathlib import Path

from shelfsight.core.arrays import Array
from shelfsight.core.ports import Inference

_MODEL = Path(__file__).with_suffix(".onnx")
"""One MatMulInteger node, from `left` and `right` to `product`."""


def byte_product(left: Array, right: Array) -> Array:
    """uint8 times int8, as int32."""
    return _loaded().run({"left": left, "right": right})["product"]


@cache
def _loaded() -> Inference:
    from shelfsight.adapters.onnx_inference import OnnxInference

    return OnnxInference(_MODEL, threads=1)
