"""Turns an ONNX model into one that computes in float16, with the same inputs and outputs."""

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

_HEAVY = {"Conv", "Gemm", "MatMul"}


def in_half_precision(content: bytes) -> bytes:
    """What follows the last heavy layers stays in float32: a half cannot place a box to within a pixel."""
    model = onnx.load_from_string(content)
    needed: set[str] = set()
    tail = []
    for number, node in reversed(list(enumerate(model.graph.node))):
        node.name = f"{node.op_type}_{number}"
        if node.op_type in _HEAVY or needed.intersection(node.output):
            needed.update(node.input)
        else:
            tail.append(node.name)
    half = convert_float_to_float16(model, keep_io_types=True, node_block_list=tail)
    OnnxModel.graph_topological_sort(half.graph)
    return bytes(half.SerializeToString())
