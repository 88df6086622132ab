"""Writes a model into a Triton model repository."""

from pathlib import Path

import numpy as np
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2
from tritonclient.utils import np_to_triton_dtype

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.core.ports import Inference

_QUEUE_DELAY_US = 500


def write_triton_model(repository: Path, name: str, onnx: bytes, model: Inference, largest_batch: int) -> None:
    """A model whose batch size is fixed cannot be batched."""
    batched = all(tensor.shape[0] is None for tensor in (*model.inputs, *model.outputs))
    config = model_config_pb2.ModelConfig(name=name, backend="onnxruntime", max_batch_size=largest_batch * batched)
    if batched:
        config.dynamic_batching.max_queue_delay_microseconds = _QUEUE_DELAY_US
    for section, tensors in ((config.input, model.inputs), (config.output, model.outputs)):
        for tensor in tensors:
            dims = [-1 if size is None else size for size in tensor.shape[batched:]]
            section.add(name=tensor.name, data_type=f"TYPE_{np_to_triton_dtype(np.dtype(tensor.dtype))}", dims=dims)
    # Whole files or none, as Triton may be polling the folder.
    files = FolderBlobs(repository / name)
    for key, content in (("1/model.onnx", onnx), ("config.pbtxt", text_format.MessageToString(config).encode())):
        stored = files.get(key)
        if not stored or stored.value != content:
            files.put(key, content)
            (repository / name / key).chmod(0o644)
