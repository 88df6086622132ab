"""The contract of the inference port."""

import numpy as np
import pytest
from servers.process import eventually
from tiny_models import colour_grid
from tritonclient.grpc import InferenceServerClient

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.adapters.triton_inference import TritonInference
from shelfsight.adapters.triton_repository import write_triton_model
from shelfsight.core.errors import InputError, OutageError
from shelfsight.core.ports import TensorSpec


@pytest.fixture(params=["onnx", pytest.param("triton", marks=pytest.mark.cluster)])
def model(request, tmp_path):
    path = colour_grid(tmp_path / "grid.onnx")
    if request.param == "onnx":
        return OnnxInference(path)
    triton = request.getfixturevalue("triton")
    write_triton_model(triton.repository, "grid", path.read_bytes(), OnnxInference(path), 8)
    client = InferenceServerClient(triton.address)
    eventually(lambda: client.is_model_ready("grid"), describe=triton.output)
    assert client.get_model_config("grid").config.HasField("dynamic_batching")
    return TritonInference(triton.address, "grid")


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


@pytest.mark.cluster
def test_a_model_that_triton_lacks_is_waited_for(triton):
    with pytest.raises(OutageError, match="shelfsight triton-repository"):
        TritonInference(triton.address, "absent")
