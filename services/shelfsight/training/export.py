"""Writes a network as ONNX, and reads one back to train it further."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from onnxscript.optimizer import remove_unused_nodes
from torch import Tensor, nn

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError

_HALF_SUFFIX = ".float16"
_TOLERANCE = 2e-3


def export(
    network: nn.Module,
    path: Path,
    *,
    samples: tuple[Array, Array],
    names: tuple[str, Sequence[str]],
    free_axes: Sequence[int],
    metadata: Mapping[str, str],
) -> None:
    """Trace on the first sample and check against torch on the second. Only a model that agrees replaces `path`.

    `names` are the input's and the outputs'. Weights are stored as float16, which halves the file, and are
    widened again when it loads. Layers stay unfused and keep their names, so `read_weights` can restore them.
    """
    network = network.eval().to(memory_format=torch.contiguous_format)
    for weight in network.parameters():
        if weight.ndim > 1:
            weight.data = weight.data.half().float()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.from_numpy(samples[0]),),
            input_names=[names[0]],
            output_names=list(names[1]),
            dynamic_shapes=(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC),),
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _drop_zero_biases(model)
    _shrink(model, {name for name, weight in network.named_parameters() if weight.ndim > 1})
    onnx.helper.set_model_props(model, dict(metadata))

    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(model.SerializeToString())
    try:
        _check(network, OnnxInference(partial).run({names[0]: samples[1]}), samples[1], path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The weights and metadata of a model of this `kind` that `export` wrote."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except (OSError, DecodeError) as error:
        raise InputError(path, f"not an ONNX model that can be read ({error})") from error
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if metadata.get("kind") != kind:
        raise InputError(path, f"training can only start from a model made by `shelfsight train {kind}`")
    weights = {
        tensor.name.removesuffix(_HALF_SUFFIX): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in model.graph.initializer
    }
    return weights, metadata


def _drop_zero_biases(model: onnx.ModelProto) -> None:
    """The exporter computes zeros for a convolution with no bias, which stops ONNX Runtime fusing what follows it."""
    stored = {tensor.name for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and len(node.input) == 3 and node.input[2] not in stored:
            del node.input[2]
    remove_unused_nodes(model)


def _shrink(model: onnx.ModelProto, weight_names: set[str]) -> None:
    graph = model.graph
    # The exporter's notes hold stack traces, with paths of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    for tensor in graph.initializer:
        if (name := tensor.name) in weight_names:
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, name + _HALF_SUFFIX))
            graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def _check(network: nn.Module, exported: Mapping[str, Array], sample: Array, path: Path) -> None:
    with torch.inference_mode():
        expected = network(torch.from_numpy(sample))
    for name, tensor in zip(exported, expected if isinstance(expected, tuple) else (expected,), strict=True):
        error = np.abs(exported[name] - tensor.numpy()).max() / max(1, tensor.abs().max().item())
        if not error <= _TOLERANCE:
            raise InputError(path, f"not written: output '{name}' differs from torch's by {error:.2g}")
