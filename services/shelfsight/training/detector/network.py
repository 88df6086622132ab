"""An anchor-free detector: every 8-pixel cell gives a score, a box, and what kind of region it lies in."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.detect.models import CELL_PX
from shelfsight.training.backbone import Normalise, create_backbone, tune_for_cpu

BACKBONE = "mobilenetv3_large_100.ra_in1k"
_WIDTH = 80


def _conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class DetectorNetwork(nn.Module):
    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        mobilenet = create_backbone(BACKBONE, pretrained=pretrained)
        stages = mobilenet.blocks
        self.normalise = Normalise(mobilenet)
        # The first layers stay as real photos taught them, which also spares their costly gradients.
        self.stem = nn.Sequential(mobilenet.conv_stem, mobilenet.bn1, stages[0], stages[1]).requires_grad_(False)
        self.backbone = nn.ModuleList([stages[2], nn.Sequential(stages[3], stages[4]), stages[5]])
        tune_for_cpu(self.backbone)
        self.detail = _conv(24, _WIDTH, 3, stride=2)
        self.lateral = nn.ModuleList(_conv(channels, _WIDTH, 1) for channels in (40, 112, 160))
        self.blend = nn.ModuleList(_conv(_WIDTH, _WIDTH, 3) for _ in range(3))
        self.tower = nn.Sequential(_conv(_WIDTH, _WIDTH, 3), _conv(_WIDTH, _WIDTH, 3))
        self.context = nn.Sequential(_conv(_WIDTH, _WIDTH, 3, stride=2), _conv(_WIDTH, _WIDTH, 3))
        self.head = nn.Conv2d(_WIDTH, 7, 1)
        self.context_head = nn.Conv2d(_WIDTH, 2, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0, 0, -3, -3]))

    def train(self, mode: bool = True) -> "DetectorNetwork":
        super().train(mode)
        self.stem.eval()
        return self

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Boxes (n, cells, 4), scores (n, cells), and gap and obstruction probabilities (n, 2, rows, columns)."""
        boxes, score_logits, region_logits = self.decode(self.raw(image))
        return boxes, score_logits.sigmoid(), region_logits.sigmoid()

    def raw(self, image: Tensor) -> Tensor:
        early = self.stem(self.normalise(image))
        fine = self.backbone[0](early)
        middle = self.backbone[1](fine)
        coarse = self.blend[2](self.lateral[2](self.backbone[2](middle)))
        middle = self.blend[1](self.lateral[1](middle) + functional.interpolate(coarse, scale_factor=2))
        fine = self.lateral[0](fine) + self.detail(early) + functional.interpolate(middle, scale_factor=2)
        cells = self.head(self.tower(self.blend[0](fine)))
        # A person is many products wide, so regions get a wider view than the tower has.
        wide = functional.interpolate(self.context_head(self.context(middle) + coarse), scale_factor=4, mode="bilinear")
        return torch.cat([cells[:, :5], cells[:, 5:] + wide], 1)

    @staticmethod
    def decode(raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, columns = (torch.arange(count, device=raw.device) * CELL_PX + CELL_PX / 2 for count in raw.shape[2:])
        half_width, half_height = (raw[:, 3:5].clamp(max=4).exp() * 24).unbind(1)
        x = columns + raw[:, 1] * half_width / 2
        y = rows[:, None] + raw[:, 2] * half_height / 2
        boxes = torch.stack([x - half_width, y - half_height, x + half_width, y + half_height], -1)
        return boxes.flatten(1, 2), raw[:, 0].flatten(1), raw[:, 5:]
