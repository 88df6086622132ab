"""The contract of the inference port. Each adapter is one more parameter of `load`."""

import numpy as np
import pytest
from tiny_models import colour_grid

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.errors import InputError
from shelfsight.core.ports import TensorSpec


@pytest.fixture(params=[OnnxInference])
def load(request):
    return request.param


def test_describes_and_runs_a_model(load, tmp_path):
    model = load(colour_grid(tmp_path / "grid.onnx"))

    outputs = model.run({"images": np.full((2, 3, 64, 64), 7, np.float32)})

    assert model.inputs == [TensorSpec("images", "float32", (None, 3, 64, 64))]
    assert outputs["output0"].tolist() == [[7] * 192] * 2


def test_failures_name_the_model(load, tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    with pytest.raises(InputError, match=r"text\.onnx"):
        load(tmp_path / "text.onnx")
    with pytest.raises(InputError, match=r"grid\.onnx"):
        load(colour_grid(tmp_path / "grid.onnx")).run({"images": np.zeros(3, np.float32)})
