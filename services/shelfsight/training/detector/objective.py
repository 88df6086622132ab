"""What each cell should answer, and the loss for answering otherwise."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes, centres, sizes
from shelfsight.detect.models import CELL_PX
from shelfsight.training.detector.network import DetectorNetwork
from shelfsight.training.loop import Batch, mixed_precision

_SPREAD = 0.17
_LEAST_CLOSENESS = 0.1


def cell_targets(boxes: Boxes, doubtful: Boxes, side: int) -> dict[str, Array]:
    """Each cell answers for the product whose centre it is closest to, measured in that product's size.

    `closeness` is 1 at a product's best cell. `share` sums to 1 over a product's cells, so large products
    do not outweigh small ones. `counted` is 0 on doubtful products, where no answer is wrong.
    """
    closeness, owner = _closeness(boxes, side)
    closeness[closeness < _LEAST_CLOSENESS] = 0
    share = closeness / np.maximum(np.bincount(owner, closeness), 1e-6)[owner]
    return {
        "boxes": boxes[owner] if len(boxes) else as_boxes([(0, 0, 1, 1)] * len(owner)),
        "closeness": closeness,
        "share": share.astype(np.float32),
        "counted": ((closeness > 0) | (_closeness(doubtful, side)[0] < 0.03)).astype(np.float32),
    }


def _closeness(boxes: Boxes, side: int) -> tuple[Array, Array]:
    cells = side // CELL_PX
    if not len(boxes):
        return np.zeros(cells**2, np.float32), np.zeros(cells**2, np.int64)
    grid = (np.arange(cells, dtype=np.float32) + 0.5) * CELL_PX
    spread = np.maximum(sizes(boxes) * _SPREAD, CELL_PX * 0.4)
    bells = np.exp(-(((grid - centres(boxes)[..., None]) / spread[..., None]) ** 2) / 2)
    bells /= bells.max(axis=2, keepdims=True)
    everywhere = (bells[:, 1, :, None] * bells[:, 0, None, :]).reshape(len(boxes), -1)
    return everywhere.max(0), everywhere.argmax(0)


class DetectorObjective(nn.Module):
    def __init__(self, network: DetectorNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with mixed_precision():
            raw = self.network.raw(batch["image"])
        boxes, logits, region_logits = self.network.decode(raw.float())
        misfit = generalized_box_iou_loss(boxes, batch["boxes"])
        products = batch["share"].sum().clamp(min=1)

        # The score learns how well its own box fits, so that ranking by score prefers tight boxes.
        wanted = (batch["closeness"] * 1.25).clamp(max=1) * (1 - misfit.detach()).clamp(min=0.05).sqrt()
        surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        focal = surprise * (logits.sigmoid() - wanted).square() * batch["counted"]
        regions = functional.binary_cross_entropy_with_logits(
            region_logits, batch["regions"], weight=batch["regions_counted"]
        )
        return {
            "score": focal.sum() / products,
            "box": 2.5 * (misfit * batch["share"]).sum() / products,
            "regions": 4 * regions,
        }
