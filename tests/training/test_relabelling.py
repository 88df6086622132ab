"""The relabelling method, against examples worked by hand."""

import numpy as np
import pytest
import torch

from shelfsight.training.long_tail.counts import counts_by_clustering
from shelfsight.training.long_tail.head import Head
from shelfsight.training.long_tail.stages import Stages
from shelfsight.training.long_tail.strategy import Relabelling, parse_strategy
from shelfsight.training.long_tail.sub_classes import Centres, SubClasses, intervals


def on_a_line(*places):
    return torch.tensor(places, dtype=torch.float32)[:, None]


def relabeller(counts, labels, size=1, **form):
    """Relabels one batch, which is the whole training set unless `positions` picks from it."""
    labels = torch.tensor(labels)
    sub_classes = SubClasses(torch.tensor(counts), size, labels, Relabelling(**form))

    def relabel(features, positions=None):
        positions = torch.tensor(positions or range(len(labels)))
        return sub_classes(features, labels[positions], positions).tolist()

    return relabel


def test_a_centre_starts_at_the_first_mean_then_moves_a_tenth_of_the_way_and_waits_while_its_class_is_missing():
    centres = Centres(3, 2)

    centres.update(torch.tensor([[0.0, 0], [2, 4], [5, 5]]), torch.tensor([0, 0, 1]))
    assert centres.points.tolist() == [[1, 2], [5, 5], [0, 0]]

    centres.update(torch.tensor([[10.0, 2], [7, 7], [12, 22]]), torch.tensor([0, 2, 0]))
    np.testing.assert_allclose(centres.points, [[2, 3], [5, 5], [7, 7]], rtol=1e-6)


def test_each_class_cuts_its_own_largest_distance_into_equal_intervals():
    distances = torch.tensor([0, 1.9, 2, 5, 8, 0.4, 0.6, 1, 30])
    labels = torch.tensor([0, 0, 0, 0, 0, 1, 1, 1, 2])

    assert intervals(distances, labels, torch.tensor([4, 2, 1])).tolist() == [0, 0, 1, 2, 3, 0, 1, 1, 0]


def test_pseudo_labels_are_numbered_class_by_class_from_the_moving_centre():
    relabel = relabeller([3, 2, 1], [0, 0, 0, 0, 1, 1, 1, 2])

    # Centres 4 and 12; distances 4 2 1 5 in thirds of 5, and 2 0 2 in halves of 2.
    assert relabel(on_a_line(0, 2, 5, 9, 10, 12, 14, 50)) == [2, 1, 0, 2, 4, 3, 4, 5]
    # A mean of 14 moves the centre to 5; distances 1 9 17 in thirds of 17.
    assert relabel(on_a_line(6, 14, 22), positions=[0, 1, 2]) == [0, 1, 2]


def test_identical_features_and_a_lone_photo_take_their_first_sub_class():
    assert relabeller([3, 2], [0, 0, 0, 1])(on_a_line(0.1, 0.1, 0.1, 7)) == [0, 0, 0, 3]


def test_normalised_features_are_split_by_direction_alone():
    features = torch.tensor([[1.0, 0], [2, 0], [90, 0], [0, 1]])

    assert relabeller([2], [0] * 4, size=2)(features) == [0, 0, 1, 0]
    assert relabeller([2], [0] * 4, size=2, normalised=True)(features) == [0, 0, 0, 1]


def test_fixed_sub_classes_change_only_between_epochs():
    relabel = relabeller([2], [0] * 4, fixed=True)
    outer_first, inner_first = on_a_line(-9, 9, -1, 1), on_a_line(-1, 1, -9, 9)

    assert relabel(outer_first) == [0, 0, 0, 0]
    assert relabel(inner_first[:2], [0, 1]) + relabel(inner_first[2:], [2, 3]) == [1, 1, 0, 0]
    assert relabel(inner_first) == [0, 0, 1, 1]


def test_clusters_part_two_groups_that_intervals_cannot():
    torch.manual_seed(0)
    features = torch.tensor([[-5.0, 0.1], [-5, -0.1], [5, 0.1], [5, -0.1]])

    left, also_left, right, also_right = relabeller([2], [0] * 4, size=2, clusters=True)(features)

    assert left == also_left != right == also_right
    assert relabeller([2], [0] * 4, size=2)(features) == [1, 1, 1, 1]


def test_clustering_counts_the_looks_of_each_class():
    looks = np.repeat([0, 1, 2, 3, 4, 5, 6], [20, 20, 20, 20, 20, 60, 1])
    labels = np.array([0, 0, 0, 1, 1, 2, 3])[looks]
    features = np.eye(7)[looks] + np.random.default_rng(0).normal(0, 0.01, (len(looks), 7))

    assert counts_by_clustering(features, labels).tolist() == [3, 2, 1, 1]
    assert counts_by_clustering(np.ones_like(features), labels).tolist() == [1, 1, 1, 1]


def stages_and_batch(text, features):
    strategy, labels = parse_strategy(text), np.array([0, 0, 0, 1])
    stages = Stages(Head(features.shape[1], [2, 1], strategy), strategy, labels, steps=10)
    return stages, {"labels": torch.from_numpy(labels), "positions": torch.arange(4), "own_share": torch.ones(1)}


@pytest.mark.parametrize(
    ("stage", "reached"),
    [("backbone_loss", {"features", "scores"}), ("mapper_loss", {"mapper.0", "mapper.2", "mapper.4"})],
)
def test_each_stage_trains_only_its_own_layers(stage, reached):
    features = torch.randn(4, 5, requires_grad=True)
    stages, batch = stages_and_batch("relabel", features)

    getattr(stages, stage)(features, batch).backward()

    weights = [("features", features), *stages.head.named_parameters()]
    assert {name.rsplit(".", 1)[0] for name, weight in weights if weight.grad is not None} == reached


def test_a_warm_up_aims_at_all_of_a_class_and_then_at_one_sub_class():
    features = on_a_line(-4, 0, 4, 9)
    stages, batch = stages_and_batch("relabel+warm-up", features)
    surprise = -stages.head.scores(features).log_softmax(1).detach()

    losses = [stages.backbone_loss(features, batch).item() for _ in range(4)]

    whole = (surprise[:3, :2].mean(1).sum() + surprise[3, 2]).item() / 4
    split = surprise[range(4), [1, 0, 1, 2]].mean().item()
    assert losses == pytest.approx([whole, whole, whole, split])
