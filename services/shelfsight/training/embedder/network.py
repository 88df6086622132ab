"""The embedder: one backbone, and a vector in two halves.

Training on look-alikes alone forgets what a fruit or a brand looks like, so the two aims get a half each.
The identity half learns to tell packs apart. The general half learns to repeat what pretrained networks see.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.training.backbone import Normalise, create_backbone, tune_for_cpu

HALF_SIZE = 256
_BANDS = 4
_IDENTITY_SHARE = 0.35
"""The identity half's share of a cosine. Raising it suits products like those trained on, and costs on others."""


class Descriptor(nn.Module):
    """A backbone's features, pooled: the last stage whole, and the stage before it in horizontal bands.

    Packs are laid out in bands, and a flavour or a brand often lives in one of them. Pooling over the whole
    crop would drown it.
    """

    def __init__(self, name: str, side_px: int, *, pretrained: bool) -> None:
        super().__init__()
        self.backbone: Any = create_backbone(
            name, side_px, pretrained=pretrained, features_only=True, out_indices=(-2, -1)
        )
        self.normalise = Normalise(self.backbone)
        self._channels_last = "NHWC" in str(getattr(self.backbone, "output_fmt", ""))
        middle, last = self.backbone.feature_info.channels()
        self.size = middle * _BANDS + last

    def forward(self, crops: Tensor) -> Tensor:
        stages = self.backbone(self.normalise(crops))
        middle, last = (stage.permute(0, 3, 1, 2) for stage in stages) if self._channels_last else stages
        step = middle.shape[2] / _BANDS
        bands = [middle[:, :, math.floor(i * step) : math.ceil((i + 1) * step)].mean((2, 3)) for i in range(_BANDS)]
        return torch.cat([*bands, last.mean((2, 3))], 1)


class EmbedderNetwork(nn.Module):
    def __init__(self, backbone: str, side_px: int, *, pretrained: bool) -> None:
        super().__init__()
        self.descriptor = Descriptor(backbone, side_px, pretrained=pretrained)
        tune_for_cpu(self.descriptor)
        self.standardise = nn.BatchNorm1d(self.descriptor.size, affine=False)
        self.identity = nn.Linear(self.descriptor.size, HALF_SIZE, bias=False)
        self.general = nn.Linear(self.descriptor.size, HALF_SIZE)

    def halves(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.standardise(self.descriptor(crops).float())
        identity, general = self.identity(features), self.general(features)
        return functional.normalize(identity.float()), functional.normalize(general.float())

    def forward(self, crops: Tensor) -> Tensor:
        return joined(*self.halves(crops))


def joined(identity: Tensor, general: Tensor) -> Tensor:
    return torch.cat([identity * math.sqrt(_IDENTITY_SHARE), general * math.sqrt(1 - _IDENTITY_SHARE)], 1)
