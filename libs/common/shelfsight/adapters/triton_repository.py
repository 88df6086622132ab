"""Writes models into a Triton model repository."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2
from tritonclient.utils import np_to_triton_dtype

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.ports import Inference, TensorSpec

_QUEUE_DELAY_US = 500
_CUTTERS = 2
"""On each GPU, so that one decodes while another waits for the embedder."""
_CUTTER_FILES = {
    "model.py": ("shelfsight.adapters.gpu", "model.py"),
    "shelfsight/adapters/gpu/crops.py": ("shelfsight.adapters.gpu", "crops.py"),
    "shelfsight/vision/crop_plan.py": ("shelfsight.vision", "crop_plan.py"),
}


def write_triton_model(repository: Path, name: str, onnx: bytes, model: Inference, largest_batch: int) -> None:
    """A model whose batch size is fixed cannot be batched."""
    batched = all(tensor.shape[0] is None for tensor in (*model.inputs, *model.outputs))
    config = _config(name, "onnxruntime", model.inputs, model.outputs, largest_batch * batched)
    # Pictures differ in size, and a memory plan kept for each size grows without bound.
    config.parameters["enable_mem_pattern"].string_value = "0"
    if batched:
        config.dynamic_batching.max_queue_delay_microseconds = _QUEUE_DELAY_US
    _write(repository, config, {"model.onnx": onnx})


def write_triton_cutter(repository: Path, name: str, embedder: Mapping[str, object]) -> None:
    """`embedder` has its `name`, `input`, `output`, `width`, `height` and `largest_batch`. Triton needs torchcodec."""
    inputs = TensorSpec("jpeg", "uint8", (None,)), TensorSpec("boxes", "float32", (None, 4))
    config = _config(name, "python", inputs, [TensorSpec("vectors", "float32", (None, None))], 0)
    config.instance_group.add(count=_CUTTERS)
    for key, value in embedder.items():
        config.parameters[key].string_value = str(value)
    code = {key: files(package).joinpath(file).read_bytes() for key, (package, file) in _CUTTER_FILES.items()}
    _write(repository, config, code)


def _config(
    name: str, backend: str, inputs: Sequence[TensorSpec], outputs: Sequence[TensorSpec], largest_batch: int
) -> Any:
    config = model_config_pb2.ModelConfig(name=name, backend=backend, max_batch_size=largest_batch)
    for section, tensors in ((config.input, inputs), (config.output, outputs)):
        for tensor in tensors:
            dims = [-1 if size is None else size for size in tensor.shape[bool(largest_batch) :]]
            section.add(name=tensor.name, data_type=f"TYPE_{np_to_triton_dtype(np.dtype(tensor.dtype))}", dims=dims)
    return config


def _write(repository: Path, config: Any, contents: Mapping[str, bytes]) -> None:
    # Whole files or none, as Triton may be polling the folder.
    folder = FolderBlobs(repository / config.name)
    versioned = {f"1/{key}": content for key, content in contents.items()}
    for key, content in (versioned | {"config.pbtxt": text_format.MessageToString(config).encode()}).items():
        stored = folder.get(key)
        if not stored or stored.value != content:
            folder.put(key, content)
            (repository / config.name / key).chmod(0o644)
