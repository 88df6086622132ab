"""The inference port on a Triton server, over gRPC."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from tritonclient import grpc as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, triton_to_np_dtype

from shelfsight.adapters.triton_connection import triton_client
from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import TensorSpec
from shelfsight.core.settings.servers import TritonSettings

_TIMEOUT_S = 120
_MODEL_FAULTS = ("StatusCode.INVALID_ARGUMENT", "StatusCode.INTERNAL")


class TritonInference:
    def __init__(self, settings: TritonSettings, model: str) -> None:
        self.name = model
        self._client = triton_client(settings)
        with self._translated():
            metadata = self._client.get_model_metadata(model, client_timeout=_TIMEOUT_S)
        self.inputs = [_spec(tensor) for tensor in metadata.inputs]
        self.outputs = [_spec(tensor) for tensor in metadata.outputs]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        tensors = [
            triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for name, array in inputs.items()
        ]
        with self._translated():
            answer = self._client.infer(self.name, tensors, client_timeout=_TIMEOUT_S)
        return {spec.name: answer.as_numpy(spec.name) for spec in self.outputs}

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            if error.status() in _MODEL_FAULTS:
                raise InputError(self.name, f"the model failed to run ({error.message()})") from error
            advice = "; `shelfsight triton-repository` writes its files" if "unknown model" in error.message() else ""
            raise OutageError(f"Triton, model {self.name}: {error.message()}{advice}") from error


def _spec(tensor: Any) -> TensorSpec:
    shape = tuple(None if size < 0 else size for size in tensor.shape)
    return TensorSpec(tensor.name, np.dtype(triton_to_np_dtype(tensor.datatype)).name, shape)
