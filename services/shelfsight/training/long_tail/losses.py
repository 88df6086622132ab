"""Cross-entropy, focal loss and logit adjustment, plain or re-weighted."""

import torch
from torch import Tensor, nn

_FOCAL_GAMMA = 2
_EFFECTIVE_BETA = 0.9999


def effective_number_weights(sizes: Tensor) -> Tensor:
    """Cui et al. 2019: photos of a class overlap, so each further one counts for a little less."""
    return (1 - _EFFECTIVE_BETA) / (1 - _EFFECTIVE_BETA**sizes)


class ClassLoss(nn.Module):
    """`sizes` counts each class's photos, and `draws` is in proportion to how often the batches hold it."""

    weights: Tensor
    adjustment: Tensor

    def __init__(self, sizes: Tensor, draws: Tensor, *, focal: bool, reweight: bool, adjusted: bool) -> None:
        super().__init__()
        self._focal = focal
        shares = draws / draws.sum()
        weights = effective_number_weights(sizes) if reweight else torch.ones_like(shares)
        # A mean weight of 1 keeps the learning rate's meaning.
        self.register_buffer("weights", weights / (weights @ shares))
        # Menon et al. 2021: with the prior added in training, the scores themselves learn to do without it.
        self.register_buffer("adjustment", (shares * self.weights).log() * adjusted)

    def forward(self, scores: Tensor, targets: Tensor) -> Tensor:
        """Each row of `targets` sums to 1."""
        surprise = -(scores + self.adjustment).log_softmax(1)
        if self._focal:
            surprise = surprise * (1 - (-surprise).exp()) ** _FOCAL_GAMMA
        return (targets * surprise * self.weights).sum(1).mean()
