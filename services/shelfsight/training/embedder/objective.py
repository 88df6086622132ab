"""ArcFace for the identity half, and distillation for the general half."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.training.embedder.network import HALF_SIZE, EmbedderNetwork
from shelfsight.training.loop import Batch, mixed_precision

MARGIN_RADIANS = 0.25
SCALE = 24
_REMEMBERED_CENTRES = 2048
_DISTILLATION_WEIGHT = 6


def arcface_loss(vectors: Tensor, classes: Tensor, to_strangers: Tensor) -> tuple[Tensor, Tensor]:
    """ArcFace with class centres taken from the batch. Returns the loss and the centres.

    Rendered products never repeat for long, so a learned centre for each would never settle. A vector's own
    centre is the mean of its classmates without it; every class needs two vectors. `to_strangers` holds
    each vector's cosines to further classes that it must keep away from.
    """
    own_class = functional.one_hot(classes).to(vectors.dtype)
    sums = own_class.T @ vectors
    centres = functional.normalize(sums)
    to_own = (vectors * functional.normalize(sums[classes] - vectors)).sum(1, keepdim=True)
    with_margin = (to_own.clamp(-0.9999, 0.9999).acos() + MARGIN_RADIANS).clamp(max=torch.pi).cos()
    cosines = torch.cat([torch.where(own_class.bool(), with_margin, vectors @ centres.T), to_strangers], 1)
    return functional.cross_entropy(SCALE * cosines, classes), centres


class EmbedderObjective(nn.Module):
    """Remembers the class centres of recent batches, as a catalogue is far larger than one batch."""

    centres: Tensor
    origins: Tensor

    def __init__(self, network: EmbedderNetwork) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("centres", torch.zeros(_REMEMBERED_CENTRES, HALF_SIZE))
        self.register_buffer("origins", torch.full((_REMEMBERED_CENTRES,), -1))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with mixed_precision():
            identity, general = self.network.halves(batch["crops"])
        # A remembered centre from the same family, name or photo may be this very product.
        related = batch["origins"][batch["classes"], None] == self.origins
        arcface, centres = arcface_loss(
            identity, batch["classes"], (identity @ self.centres.T).masked_fill(related, -1)
        )
        self.centres = torch.cat([centres.detach(), self.centres])[:_REMEMBERED_CENTRES]
        self.origins = torch.cat([batch["origins"], self.origins])[:_REMEMBERED_CENTRES]

        # A crop with no teacher's vector has zeros there, and adds nothing.
        taught = batch["taught"].norm(dim=1)
        distance = (taught - (general * batch["taught"]).sum(1)).sum() / taught.sum().clamp(min=1)
        return {"arcface": arcface, "distillation": _DISTILLATION_WEIGHT * distance}
