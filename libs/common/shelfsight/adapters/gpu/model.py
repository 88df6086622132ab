"""The cutter, a model for Triton's Python backend: a JPEG and its boxes in, a vector for each box out.

It hands the crops to the embedder within the server, so they never leave the GPU, and are batched with other frames'.
"""

import json
from typing import Any

import torch
import triton_python_backend_utils as triton
from torch.utils.dlpack import from_dlpack

from shelfsight.adapters.gpu.crops import cut_crops, decode


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        parameters = json.loads(args["model_config"])["parameters"]
        self._embedder = {name: value["string_value"] for name, value in parameters.items()}
        on_gpu = args["model_instance_kind"] == "GPU"
        self._device = torch.device(f"cuda:{args['model_instance_device_id']}" if on_gpu else "cpu")

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        jpeg, boxes = (triton.get_input_tensor_by_name(request, name).as_numpy() for name in ("jpeg", "boxes"))
        try:
            picture = decode(jpeg.tobytes(), self._device)
        except RuntimeError as error:
            return triton.InferenceResponse(error=triton.TritonError(str(error), triton.TritonError.INVALID_ARG))
        width, height, step = (int(self._embedder[name]) for name in ("width", "height", "largest_batch"))
        parts = []
        for first in range(0, len(boxes), step):
            answer = self._embed(cut_crops(picture, boxes[first : first + step].tolist(), width, height))
            if answer.has_error():
                return triton.InferenceResponse(error=answer.error())
            parts.append(from_dlpack(answer.output_tensors()[0]).to("cpu", torch.float32, copy=True))
        return triton.InferenceResponse([triton.Tensor("vectors", torch.cat(parts).numpy())])

    def _embed(self, crops: torch.Tensor) -> Any:
        return triton.InferenceRequest(
            model_name=self._embedder["name"],
            inputs=[triton.Tensor.from_dlpack(self._embedder["input"], crops)],
            requested_output_names=[self._embedder["output"]],
        ).exec()
