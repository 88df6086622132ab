"""From features to class scores: the layers that a strategy puts on a backbone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.training.long_tail.strategy import Strategy

MARGIN_RADIANS = 0.25
ARCFACE_SCALE = 24
_SUB_CENTRES = 3
_COSINE_SCALE = 16
_MAPPER_WIDTH = 128


def with_margin(cosines: Tensor) -> Tensor:
    """ArcFace's handicap: the cosine of a wider angle."""
    return (cosines.clamp(-0.9999, 0.9999).acos() + MARGIN_RADIANS).clamp(max=torch.pi).cos()


class CosineScores(nn.Linear):
    """Scores by angle alone, so that a large class gains nothing from a long weight vector."""

    def __init__(self, size: int, classes: int, centres_each: int, scale: float) -> None:
        super().__init__(size, classes * centres_each, bias=False)
        self._centres_each = centres_each
        self._scale = scale

    def forward(self, features: Tensor, handicapped: Tensor | None = None) -> Tensor:
        to_centres = functional.linear(functional.normalize(features), functional.normalize(self.weight))
        cosines = torch.unflatten(to_centres, 1, (-1, self._centres_each)).amax(2)
        return self._scale * (cosines if handicapped is None else with_margin(cosines).where(handicapped, cosines))


class Head(nn.Module):
    """`scores` has an output for each sub-class, and `mapper` takes those to the classes.

    Without relabelling, every count is 1 and the mapper does nothing.
    """

    def __init__(self, size: int, counts: list[int], strategy: Strategy) -> None:
        super().__init__()
        self.counts = counts
        outputs = sum(counts)
        self._arcface = strategy.loss == "sub-centre-arcface"
        self.scores: nn.Linear
        if self._arcface:
            self.scores = CosineScores(size, outputs, _SUB_CENTRES, ARCFACE_SCALE)
        else:
            self.scores = CosineScores(size, outputs, 1, _COSINE_SCALE) if strategy.cosine else nn.Linear(size, outputs)
        self.mapper = _mapping_network(outputs, len(counts)) if strategy.relabelling else nn.Sequential()

    def forward(self, features: Tensor) -> Tensor:
        return torch.as_tensor(self.mapper(self.scores(features)))

    def training_scores(self, features: Tensor, targets: Tensor) -> Tensor:
        return torch.as_tensor(self.scores(features, targets > 0) if self._arcface else self.scores(features))


def _mapping_network(sub_classes: int, classes: int) -> nn.Sequential:
    width = min(max(_MAPPER_WIDTH, 2 * classes), 8 * _MAPPER_WIDTH)
    layers = nn.Linear(sub_classes, width), nn.Linear(width, width), nn.Linear(width, classes)
    return nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
