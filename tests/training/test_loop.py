from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from shelfsight.core.errors import InputError
from shelfsight.training import loop
from shelfsight.training.export import export, read_weights
from shelfsight.training.options import Schedule, TrainingOptions


class Slope(nn.Module):
    """Learns the number 3."""

    def __init__(self, interrupt_at=None):
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(1))
        self.steps, self.interrupt_at = 0, interrupt_at

    def forward(self, batch):
        self.steps += 1
        if self.steps == self.interrupt_at:
            raise KeyboardInterrupt
        return {"error": (self.weight - batch["target"]).square().sum()}


def threes(seed):
    while True:
        yield {"target": np.float32([3])}


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", 0)
    return TrainingOptions(out=tmp_path / "model.onnx", steps=80, batch_size=1, learning_rate=0.3)


def test_an_interrupted_run_resumes_to_the_same_weights(options):
    whole, resumed = Slope(), Slope()
    loop.fit(whole, threes, replace(options, out=options.out.with_name("whole.onnx")))
    with pytest.raises(KeyboardInterrupt):
        loop.fit(Slope(interrupt_at=31), threes, options)

    loop.fit(resumed, threes, options)

    assert resumed.steps == 50
    assert resumed.weight.item() == whole.weight.item() == pytest.approx(3, abs=0.1)


def test_each_stage_of_an_objective_sees_the_update_of_the_one_before(options):
    class Follower(Slope):
        def forward(self, batch):
            yield super().forward(batch)
            self.after_first_stage = self.weight.item()
            yield {"back": self.weight.square().sum()}

    objective = Follower()
    loop.fit(objective, threes, replace(options, steps=1, schedule=Schedule.PAPER, learning_rate=1000))

    # SGD at 1000 x 0.0001 on a gradient clipped to -5; then 0.9 of that again, less a gradient of 1.
    assert (objective.after_first_stage, objective.weight.item()) == pytest.approx((0.5, 0.85), abs=1e-3)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused(options):
    loop.fit(Slope(), threes, options)
    with pytest.raises(InputError, match="other options"):
        loop.fit(Slope(), threes, replace(options, seed=1))
    options.checkpoint.write_bytes(b"half")
    with pytest.raises(InputError, match="not a readable checkpoint"):
        loop.fit(Slope(), threes, options)


def write(network, path):
    samples = tuple(np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32) for count in (2, 3))
    export(network, path, samples=samples, names=("x", ("y",)), free_axes=(0,), metadata={"kind": "test"})


def test_exported_weights_can_be_read_back_and_hold_no_paths(tmp_path):
    network = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3))
    write(network, path := tmp_path / "model.onnx")

    weights, _ = read_weights(path, "test")

    assert torch.equal(weights["0.weight"].float(), network[0].weight)
    assert torch.equal(weights["1.running_var"], network[1].running_var)
    assert b".py" not in path.read_bytes()


def test_a_convolution_is_exported_so_that_its_normalisation_can_be_fused(tmp_path):
    write(nn.Sequential(nn.Unflatten(1, (1, 2, 2)), nn.Conv2d(1, 2, 1, bias=False)), path := tmp_path / "model.onnx")

    (convolution,) = (node for node in onnx.load(path).graph.node if node.op_type == "Conv")

    assert len(convolution.input) == 2


def test_an_export_that_differs_from_torch_replaces_nothing(tmp_path):
    class TwoFaced(nn.Linear):
        def forward(self, x):
            return super().forward(x) + int(torch.compiler.is_exporting())

    (path := tmp_path / "model.onnx").write_text("in use")

    with pytest.raises(InputError, match="differs from torch"):
        write(TwoFaced(4, 3), path)

    assert [file.read_text() for file in tmp_path.iterdir()] == ["in use"]
