"""Pretrained timm networks, taking pictures as they are stored."""

import logging
from typing import Any

import timm
import torch
from torch import Tensor, nn

from shelfsight.core.errors import InputError


class Normalise(nn.Module):
    """uint8 pictures, channels last, to what a backbone expects. It is exported, so no caller repeats it."""

    gain: Tensor
    offset: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        mean, deviation = (torch.tensor(backbone.pretrained_cfg[key]) for key in ("mean", "std"))
        self.register_buffer("gain", 1 / (255 * deviation))
        self.register_buffer("offset", -mean / deviation)

    def forward(self, pictures: Tensor) -> Tensor:
        return pictures.permute(0, 3, 1, 2).float() * self.gain.view(3, 1, 1) + self.offset.view(3, 1, 1)


def create_backbone(name: str, side_px: int | None = None, *, pretrained: bool, **options: Any) -> Any:
    if not timm.is_model(name):
        raise InputError(name, "not a model that timm knows")
    # timm warns of the classifier weights that a feature extractor leaves unused.
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        if side_px and timm.get_pretrained_cfg_value(name, "fixed_input_size"):
            options["img_size"] = side_px
        return timm.create_model(name, pretrained=pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise InputError(name, f"this backbone could not be loaded ({error})") from error


def tune_for_cpu(backbone: nn.Module) -> None:
    """Avoid the two depthwise gradients that have no fast CPU kernel; together they triple a step's time.

    The filters stay as pretrained, and the strided ones run in float32.
    """
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.weight.requires_grad_(False)
            if layer.stride[0] > 1 and type(layer) is nn.Conv2d:
                layer.__class__ = _Float32Conv


def freeze_early_layers(network: nn.Module, side_px: int) -> None:
    """Layers that work at a quarter of the crop's size or more have little to learn, and take a third of a step."""
    early = []

    def note(layer: nn.Module, _: object, output: Tensor) -> None:
        if output.shape[-1] * 4 >= side_px:
            early.append(layer)

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    hooks = [layer.register_forward_hook(note) for layer in layers]
    network.eval()(torch.zeros(1, side_px, side_px, 3, dtype=torch.uint8))
    for hook in hooks:
        hook.remove()
    for layer in early:
        layer.requires_grad_(False)


class _Float32Conv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)
