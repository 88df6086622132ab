"""The inference port on ONNX Runtime, inside this process."""

from collections.abc import Mapping
from pathlib import Path

import onnxruntime

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.ports import TensorSpec

_NUMPY_NAMES = {"float": "float32", "double": "float64"}
_FATAL_ONLY = 4


class OnnxInference:
    def __init__(self, path: Path, threads: int = 0, *, content: bytes | None = None) -> None:
        """With `threads` at 0, one call uses every core. With `content`, `path` is only the model's name."""
        if content is None and not path.is_file():
            raise InputError(path, "no such model file")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        # Two models take turns, and one's idle threads must not spin on the cores that the other needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Photos differ in size, and a memory plan kept for each size grows without bound.
        options.enable_mem_pattern = False
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(content or path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base class.
            raise InputError(path, f"not an ONNX model that can be loaded ({error})") from error
        self.name = str(path)
        self.inputs = [_spec(node) for node in self._session.get_inputs()]
        self.outputs = [_spec(node) for node in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        try:
            results = self._session.run(None, dict(inputs))
        except Exception as error:
            raise InputError(self.name, f"the model failed to run ({error})") from error
        return {spec.name: result for spec, result in zip(self.outputs, results, strict=True)}


def _spec(node: onnxruntime.NodeArg) -> TensorSpec:
    element = node.type.removeprefix("tensor(").removesuffix(")")
    shape = tuple(size if isinstance(size, int) else None for size in node.shape)
    return TensorSpec(node.name, _NUMPY_NAMES.get(element, element), shape)
