"""Stands in for Triton's ONNX Runtime backend, so that a production config.pbtxt loads unchanged."""

import json

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, args):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        parameters = json.loads(args["model_config"])["parameters"]
        options.enable_mem_pattern = parameters["enable_mem_pattern"]["string_value"] == "1"
        onnxruntime.disable_telemetry_events()
        self.session = onnxruntime.InferenceSession(f"{args['model_repository']}/1/model.onnx", options)

    def execute(self, requests):
        return [self._answer(request) for request in requests]

    def _answer(self, request):
        arrays = self.session.run(None, {tensor.name(): tensor.as_numpy() for tensor in request.inputs()})
        pairs = zip(self.session.get_outputs(), arrays, strict=True)
        return triton.InferenceResponse([triton.Tensor(one.name, np.ascontiguousarray(array)) for one, array in pairs])
