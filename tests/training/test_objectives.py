import math
from random import Random

import numpy as np
import pytest
import torch

from shelfsight.core.geometry import as_boxes
from shelfsight.training.detector.objective import cell_targets
from shelfsight.training.detector.samples import Example, random_window
from shelfsight.training.embedder.network import EmbedderNetwork
from shelfsight.training.embedder.objective import arcface_loss
from shelfsight.training.long_tail.head import ARCFACE_SCALE, MARGIN_RADIANS


def test_arcface_adds_its_margin_to_the_angle_from_the_classmate():
    angles = torch.tensor([-0.8, -0.2, 0.2, 0.8])
    vectors = torch.stack([angles.cos(), angles.sin()], 1)

    loss, _ = arcface_loss(vectors, torch.tensor([0, 0, 1, 1]), torch.zeros(4, 0))

    own = math.cos(0.6 + MARGIN_RADIANS)
    losses = [math.log1p(math.exp(ARCFACE_SCALE * (math.cos(to_other) - own))) for to_other in (1.3, 0.7)]
    assert loss.item() == pytest.approx(sum(losses) / 2, rel=1e-4)


def test_identical_vectors_give_a_finite_gradient():
    vectors = torch.eye(2)[[0, 0, 0, 0]].requires_grad_()

    arcface_loss(vectors, torch.tensor([0, 0, 1, 1]), torch.zeros(4, 1))[0].backward()

    assert vectors.grad.isfinite().all()


@pytest.mark.parametrize(
    "backbone",
    ["resnet18", "convnext_atto", "vit_tiny_patch16_224", "vit_base_patch32_224", "swin_tiny_patch4_window7_224"],
)
def test_any_timm_backbone_gives_unit_vectors(backbone):
    network = EmbedderNetwork(backbone, 96, pretrained=False).eval()

    vectors = network(torch.randint(0, 255, (2, 96, 96, 3), dtype=torch.uint8))

    assert vectors.shape == (2, 512)
    assert torch.allclose(vectors.norm(dim=1), torch.ones(2))


def test_a_small_product_weighs_as_much_as_a_large_one_and_a_doubtful_one_nothing():
    targets = cell_targets(as_boxes([[0, 0, 10, 10], [32, 32, 128, 128]]), as_boxes([[96, 0, 128, 24]]), 128)

    small = targets["boxes"][:, 2] == 10
    assert (targets["share"][small].sum(), targets["share"][~small].sum()) == pytest.approx((1, 1))
    assert targets["counted"].reshape(16, 16)[1, [5, 14]].tolist() == [1, 0]


@pytest.mark.parametrize("seed", range(8))
def test_boxes_follow_their_pixels_through_augmentation(seed):
    pixels = np.zeros((400, 400, 3), np.uint8)
    pixels[170:230, 150:190] = 255

    window = random_window(Example(pixels, as_boxes([150, 170, 190, 230]), as_boxes([])), Random(seed))

    rows, columns = np.nonzero(window["image"][..., 0] > window["image"].max() / 2)
    box = window["boxes"][window["closeness"].argmax()]
    np.testing.assert_allclose(box, [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=1.2)
