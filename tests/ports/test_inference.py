"""The contract of the inference port."""

import subprocess
import sys

import numpy as np
import pytest
from servers.process import eventually
from tiny_models import colour_grid
from tritonclient.grpc import InferenceServerClient

from shelfsight.adapters import local_inference
from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.adapters.openvino_inference import OpenVinoInference
from shelfsight.adapters.triton_inference import TritonInference
from shelfsight.adapters.triton_repository import write_triton_model
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.models import SHIPPED_EMBEDDER
from shelfsight.core.ports import TensorSpec
from shelfsight.core.settings.servers import TritonSettings


@pytest.fixture(params=["onnx", "openvino", pytest.param("triton", marks=pytest.mark.cluster)])
def model(request, tmp_path):
    path = colour_grid(tmp_path / "grid.onnx")
    if request.param == "onnx":
        return OnnxInference(path)
    if request.param == "openvino":
        return OpenVinoInference(path, path.read_bytes(), callers=2)
    triton = request.getfixturevalue("triton")
    write_triton_model(triton.repository, "grid", path.read_bytes(), OnnxInference(path), 8)
    client = InferenceServerClient(triton.address)
    eventually(lambda: client.is_model_ready("grid"), describe=triton.output)
    assert client.get_model_config("grid").config.HasField("dynamic_batching")
    return TritonInference(TritonSettings(address=triton.address), "grid")


def test_describes_and_runs_a_model(model):
    outputs = model.run({"images": np.full((2, 3, 64, 64), 7, np.float32)})

    assert model.inputs == [TensorSpec("images", "float32", (None, 3, 64, 64))]
    assert outputs["output0"].tolist() == [[7] * 192] * 2


def test_a_failure_names_the_model(model):
    with pytest.raises(InputError, match="grid"):
        model.run({"images": np.zeros(3, np.float32)})


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")

    with pytest.raises(InputError, match=r"text\.onnx"):
        OnnxInference(tmp_path / "text.onnx")


def test_only_a_shipped_model_runs_in_bfloat16_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(local_inference, "can_run_bfloat16", lambda: True)
    own = colour_grid(tmp_path / "grid.onnx")
    choices = [(SHIPPED_EMBEDDER, "auto"), (own, "half"), (own, "auto"), (SHIPPED_EMBEDDER, "full")]

    kinds = [type(local_inference.load_model(*choice)) for choice in choices]

    assert kinds == [OpenVinoInference, OpenVinoInference, OnnxInference, OnnxInference]


def test_openvinos_telemetry_is_never_loaded():
    script = "import sys, shelfsight.adapters.openvino_inference as adapter; adapter._core(); print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "openvino" in modules
    assert not [name for name in modules if "telemetry" in name]


@pytest.mark.cluster
def test_a_model_that_triton_lacks_is_waited_for(triton):
    with pytest.raises(OutageError, match="shelfsight triton-repository"):
        TritonInference(TritonSettings(address=triton.address), "absent")
