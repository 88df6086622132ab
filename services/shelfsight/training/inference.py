"""Runs a torch network over many pictures, without training it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from shelfsight.core.arrays import Array, Pixels
from shelfsight.training.loop import best_device, mixed_precision
from shelfsight.training.sources import tracked
from shelfsight.vision.crops import resized

_BATCH = 64


def describe(network: nn.Module, crops: Sequence[Pixels] | Array, side_px: int, title: str) -> Tensor:
    network.to(best_device()).eval()
    rows = []
    for start in tracked(range(0, len(crops), _BATCH), title):
        batch = np.stack([resized(crop, side_px, side_px) for crop in crops[start : start + _BATCH]])
        with torch.no_grad(), mixed_precision():
            rows.append(network(torch.from_numpy(batch).to(best_device())).float().cpu())
    return torch.cat(rows)
