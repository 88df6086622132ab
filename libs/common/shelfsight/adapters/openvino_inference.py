"""The inference port on OpenVINO in bfloat16, which is about twice as fast where the processor has it."""

import sys
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.ports import TensorSpec

_MOST_KERNELS_KEPT = 5000
"""Each size of picture has its own, and photos differ in size."""


@cache
def _core() -> Any:
    # OpenVINO's converter, which is not needed, would report to Intel as soon as it was imported.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


class OpenVinoInference:
    def __init__(self, path: Path, content: bytes, callers: int) -> None:
        """Each of several `callers` gets one core, and a single one gets them all."""
        options = {
            "INFERENCE_PRECISION_HINT": "bf16",
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": _MOST_KERNELS_KEPT,
            "NUM_STREAMS": callers,
            "INFERENCE_NUM_THREADS": callers if callers > 1 else 0,
        }
        try:
            self._model = _core().compile_model(_core().read_model(content), "CPU", options)
        except RuntimeError as error:
            raise InputError(path, f"not an ONNX model that can run in bfloat16 ({error})") from error
        self._thread = threading.local()
        self.name = str(path)
        self.inputs = [_spec(port) for port in self._model.inputs]
        self.outputs = [_spec(port) for port in self._model.outputs]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        if not hasattr(self._thread, "request"):
            self._thread.request = self._model.create_infer_request()
        try:
            results = self._thread.request.infer(dict(inputs), share_inputs=True)
        except RuntimeError as error:
            raise InputError(self.name, f"the model failed to run ({error})") from error
        return {spec.name: results[spec.name] for spec in self.outputs}


def _spec(port: Any) -> TensorSpec:
    shape = tuple(size.get_length() if size.is_static else None for size in port.get_partial_shape())
    return TensorSpec(port.get_any_name(), port.get_element_type().to_dtype().name, shape)
