"""The ResNet-32 of He, Zhang, Ren and Sun for small pictures, which timm does not have."""

from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = (16, 32, 64)
_BLOCKS_PER_STAGE = 5


class ResNet32(nn.Sequential):
    """Gives pooled features, and has the attributes of a timm model that callers read."""

    def __init__(self) -> None:
        widths = [width for width in _WIDTHS for _ in range(_BLOCKS_PER_STAGE)]
        blocks = map(_Block, [widths[0], *widths], widths)
        super().__init__(*_convolution(3, widths[0]), nn.ReLU(), *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.pretrained_cfg = {"mean": (0.5, 0.5, 0.5), "std": (0.25, 0.25, 0.25)}


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self._added = after - before
        first, last = _convolution(before, after, stride=2 if self._added else 1), _convolution(after, after)
        self.residual = nn.Sequential(*first, nn.ReLU(inplace=True), *last)

    def forward(self, features: Tensor) -> Tensor:
        shortcut = functional.pad(features[:, :, ::2, ::2], (0, 0, 0, 0, 0, self._added)) if self._added else features
        return functional.relu(self.residual(features) + shortcut, inplace=True)


def _convolution(before: int, after: int, stride: int = 1) -> tuple[nn.Conv2d, nn.BatchNorm2d]:
    return nn.Conv2d(before, after, 3, stride, padding=1, bias=False), nn.BatchNorm2d(after)
