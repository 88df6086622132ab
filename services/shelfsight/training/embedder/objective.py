"""ArcFace against a table of labelled products, ArcFace within the batch, and distillation for the general half."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shelfsight.core.arrays import Array
from shelfsight.training.embedder.network import HALF_SIZE, EmbedderNetwork, joined
from shelfsight.training.embedder.samples import NO_PRODUCT
from shelfsight.training.long_tail.head import ARCFACE_SCALE, with_margin
from shelfsight.training.long_tail.stages import Stages
from shelfsight.training.loop import Batch, Losses, mixed_precision

_REMEMBERED_CENTRES = 2048
_DISTILLATION_WEIGHT = 4
_TABLE_WEIGHT = 0.25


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
    cosines = torch.cat([torch.where(own_class.bool(), with_margin(to_own), vectors @ centres.T), to_strangers], 1)
    return functional.cross_entropy(ARCFACE_SCALE * cosines, classes), centres


class ProductTable(nn.Module):
    """The published loss: ArcFace on the whole vector, against a learnt centre for each of the company's products."""

    companies: Tensor

    def __init__(self, means: Array, companies: Sequence[str]) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.tensor(means, dtype=torch.float32))
        self.register_buffer("companies", torch.tensor(np.unique(companies, return_inverse=True)[1]))

    def forward(self, vectors: Tensor, products: Tensor) -> Tensor:
        cosines = vectors @ functional.normalize(self.centres).T
        cosines = with_margin(cosines).where(functional.one_hot(products, len(self.centres)).bool(), cosines)
        # Another company's product may be this very one.
        foreign = self.companies[products, None] != self.companies
        return functional.cross_entropy((ARCFACE_SCALE * cosines).masked_fill(foreign, -torch.inf), products)


class EmbedderObjective(nn.Module):
    """Remembers the class centres of recent batches, as a catalogue is far larger than one batch.

    With `stages`, the labelled crops come last in a batch and take its loss instead. Relabelling's second stage
    is left out: it trains the mapping network alone, and an embedder's vector is taken before that.
    """

    centres: Tensor
    origins: Tensor

    def __init__(
        self, network: EmbedderNetwork, table: ProductTable | None, stages: Stages | None, *, table_only: bool
    ) -> None:
        super().__init__()
        self.network = network
        self.table = table
        self._table_only = table_only
        self.stages = stages
        self.register_buffer("centres", torch.zeros(_REMEMBERED_CENTRES, HALF_SIZE))
        self.register_buffer("origins", torch.full((_REMEMBERED_CENTRES,), -1))

    def forward(self, batch: Batch) -> Losses:
        with mixed_precision():
            identity, general = self.network.halves(batch["crops"])
        losses = {}
        if self.table and (named := batch["products"] != NO_PRODUCT).any():
            table = self.table(joined(identity, general)[named], batch["products"][named])
            if self._table_only:
                return {"table": table}
            losses["table"] = _TABLE_WEIGHT * table
        identity, labelled = identity.tensor_split([len(batch["classes"])])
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
        losses |= {"arcface": arcface, "distillation": _DISTILLATION_WEIGHT * distance}
        if self.stages:
            # Scaled to elements of about 1, which is what a linear layer starts out suited to.
            losses["labelled"] = self.stages.backbone_loss(labelled * HALF_SIZE**0.5, batch)
        return losses
