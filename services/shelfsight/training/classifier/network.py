"""The classifier: a backbone's pooled features, and a strategy's head."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from shelfsight.core.errors import InputError
from shelfsight.training.backbone import Normalise, create_backbone, tune_for_cpu
from shelfsight.training.classifier.resnet32 import ResNet32
from shelfsight.training.long_tail.head import Head
from shelfsight.training.options import RESNET32


class Features(nn.Module):
    def __init__(self, name: str, side_px: int, *, pretrained: bool) -> None:
        super().__init__()
        self.backbone: Any = (
            ResNet32() if name == RESNET32 else create_backbone(name, side_px, pretrained=pretrained, num_classes=0)
        )
        if pretrained:
            tune_for_cpu(self.backbone)
        self.normalise = Normalise(self.backbone)
        try:
            with torch.no_grad():
                self.size: int = self.eval()(torch.zeros(2, side_px, side_px, 3)).shape[1]
        except (AssertionError, RuntimeError) as error:
            raise InputError(name, f"cannot take photos of {side_px} pixels; try another --photo-size") from error

    def forward(self, photos: Tensor) -> Tensor:
        return torch.as_tensor(self.backbone(self.normalise(photos))).float()


class ClassifierNetwork(nn.Module):
    def __init__(self, features: Features, head: Head) -> None:
        super().__init__()
        self.features = features
        self.head = head

    def forward(self, photos: Tensor) -> Tensor:
        features = self.features(photos)
        with torch.autocast(features.device.type, enabled=False):
            return torch.softmax(self.head(features), 1)


class NamedClassifier(nn.Module):
    """What is exported. The names are an output, as JSON in UTF-8, so that any runtime can read them."""

    names: Tensor

    def __init__(self, network: ClassifierNetwork, names: Sequence[str]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("names", torch.tensor(list(json.dumps(list(names)).encode()), dtype=torch.uint8))

    def forward(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(photos), self.names.clone()
