import math
from itertools import islice

import numpy as np
import pytest
import torch

from shelfsight.core.errors import InputError
from shelfsight.training.classifier.accuracy import measure
from shelfsight.training.long_tail.draws import Draws, blended
from shelfsight.training.long_tail.head import ARCFACE_SCALE, MARGIN_RADIANS, Head
from shelfsight.training.long_tail.losses import ClassLoss
from shelfsight.training.long_tail.splits import cut_to_imbalance
from shelfsight.training.long_tail.stages import Stages, sub_class_counts
from shelfsight.training.long_tail.strategy import parse_strategy

LABELS = np.repeat([0, 1], [90, 10])


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        (None, math.log(2)),
        ("focal", math.log(2) / 4),
        ("reweight", 5 * math.log(2)),
        ("adjusted", math.log(10)),
    ],
)
def test_the_loss_of_an_even_guess_on_a_class_with_a_tenth_of_the_photos(switch, expected):
    sizes = torch.tensor([90.0, 10])
    loss = ClassLoss(sizes, sizes, **{name: name == switch for name in ("focal", "reweight", "adjusted")})

    assert loss(torch.zeros(1, 2), torch.tensor([[0.0, 1]])).item() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("text", "prior"),
    [("relabel", 0.5), ("relabel+balanced-mapper", 0.1), ("relabel+balanced-mapper+sqrt-resample", 0.25)],
)
def test_a_balanced_mapper_is_adjusted_by_the_prior_that_the_batches_have(text, prior):
    strategy = parse_strategy(text)
    stages = Stages(Head(3, [9, 1], strategy), strategy, LABELS, steps=1)

    assert stages.second_loss(torch.zeros(1, 2), torch.tensor([[0.0, 1]])).item() == pytest.approx(-math.log(prior))


def test_sub_centre_arcface_scores_by_the_nearest_centre_and_handicaps_the_true_class():
    head = Head(2, [1, 1], parse_strategy("sub-centre-arcface"))
    angles = torch.tensor([2, 0.3, -1, 3, -2, 0.9])
    head.scores.weight.data = torch.stack([angles.cos(), angles.sin()], 1)

    scores = head.training_scores(torch.tensor([[5.0, 0]]), torch.tensor([[1.0, 0]])) / ARCFACE_SCALE

    assert scores[0].tolist() == pytest.approx([math.cos(0.3 + MARGIN_RADIANS), math.cos(0.9)], rel=1e-4)


def drawn(text, batches):
    return list(islice(Draws(LABELS, parse_strategy(text), 20).batches(np.random.default_rng(0)), batches))


@pytest.mark.parametrize(("text", "share"), [("cross-entropy", 0.1), ("sqrt-resample", 0.25), ("resample", 0.5)])
def test_how_often_the_rare_class_is_drawn(text, share):
    assert np.mean([draw["labels"] for draw in drawn(text, 200)]) == pytest.approx(share, abs=0.02)


def test_a_plain_epoch_holds_every_photo_once():
    assert sorted(np.concatenate([draw["positions"] for draw in drawn("focal", 5)])) == list(range(100))


def test_mixup_blends_labels_as_it_blends_pictures():
    strategy = parse_strategy("mixup")
    stages = Stages(Head(2, [1, 1], strategy), strategy, LABELS, steps=1)
    draw = {"labels": np.array([0, 0, 1]), "own_share": np.float32([0.75])}

    pictures = blended(np.uint8([[200, 0], [200, 0], [0, 200]]), draw)

    assert pictures.tolist() == [[150, 50], [200, 0], [50, 150]]
    features = torch.tensor(pictures / 200).float()
    loss = stages.backbone_loss(features, {name: torch.tensor(part) for name, part in draw.items()})
    assert loss.item() == pytest.approx(torch.nn.functional.cross_entropy(stages.head(features), features).item())


@pytest.mark.parametrize("value", [0.0, 1.0])
@pytest.mark.parametrize(
    "text",
    [
        "modern",
        "focal+reweight+relabel",
        "logit-adjusted+resample+relabel+normalised+fixed",
        "relabel-tuned+counts-by-clustering+warm-up",
        "sub-centre-arcface+relabel",
    ],
)
def test_identical_features_a_lone_photo_and_a_missing_class_give_finite_gradients(text, value):
    strategy, labels = parse_strategy(text), np.array([0, 0, 0, 1, 2, 2])
    features = torch.full((6, 4), value, requires_grad=True)
    stages = Stages(Head(4, sub_class_counts(strategy, labels, features.detach), strategy), strategy, labels, steps=3)
    batch = {"labels": torch.from_numpy(labels[:4]), "positions": torch.arange(4), "own_share": torch.ones(1)}

    total = sum(stages.backbone_loss(features[:4], batch) + stages.mapper_loss(features[:4], batch) for _ in range(3))
    total.backward()

    assert total.isfinite()
    assert all(weight.grad.isfinite().all() for weight in (features, *stages.parameters()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("focl", "'focl' is not one of: modern"),
        ("focal+modern", "focal and logit-adjusted cannot"),
        ("mixup+relabel", "cannot be combined"),
        ("warm-up", r"write relabel\+warm-up"),
    ],
)
def test_a_strategy_that_makes_no_sense_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_strategy(text)


def test_a_cut_lowers_the_head_when_the_tail_is_too_small_for_the_ratio():
    assert np.bincount(LABELS[cut_to_imbalance(LABELS, 2, seed=0)]).tolist() == [20, 10]


def test_every_tested_class_counts_the_same_and_an_untested_one_not_at_all():
    truth, predicted = np.array([1, 1, 1, 1, 2, 0, 0]), np.array([1, 1, 1, 0, 2, 1, 1])

    accuracy = measure("abcd", np.array([5, 90, 40, 1]), truth, predicted)

    assert [(one.name, one.accuracy) for one in accuracy.classes] == [("b", 0.75), ("c", 1), ("a", 0), ("d", None)]
    assert (accuracy.balanced, accuracy.head, accuracy.tail) == pytest.approx((1.75 / 3, 0.875, 0))
