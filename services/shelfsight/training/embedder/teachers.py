"""Targets for the general half: what two pretrained networks see in each real crop."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from shelfsight.core.arrays import Pixels, Vectors
from shelfsight.training.backbone import Normalise, create_backbone
from shelfsight.training.embedder.network import HALF_SIZE, Descriptor
from shelfsight.training.inference import describe

_TEACHER_PX = 126


def teacher_vectors(crops: Sequence[Pixels], teacher: str, backbone: Descriptor, side_px: int) -> Vectors:
    """The teacher's view beside the untrained backbone's own, reduced to the general half's size."""
    network = create_backbone(teacher, _TEACHER_PX, pretrained=True, num_classes=0)
    views = (
        describe(nn.Sequential(Normalise(network), network), crops, _TEACHER_PX, "Asking the teacher"),
        describe(backbone, crops, side_px, "Asking the backbone"),
    )
    standard = [(view - view.mean(0)) / (view.std(0, correction=0) + 1e-3) for view in views]
    joined = torch.cat([functional.normalize(view) for view in standard], 1)
    strengths, directions = torch.linalg.eigh(joined.T @ joined)
    # Half-way to white, or a few broad directions such as colour would take most of the loss.
    reduced = joined @ directions[:, -HALF_SIZE:] / strengths[-HALF_SIZE:].clamp(min=1e-4) ** 0.25
    return functional.normalize(reduced).numpy()
