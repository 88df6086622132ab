import numpy as np
import pytest

from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.ports import Batch, Kind
from shelfsight.search.space import SearchSpace
from shelfsight.search.whitening import Whitening

AXES = np.eye(32, dtype=np.float32)


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def name(product_ids, vectors, queries):
    space = SearchSpace(ExactIndex(), SqliteState(), "model")
    space.replace("acme", [Batch(Kind.CROP, "labels", product_ids, vectors)])
    return name_in(space, queries)


def name_in(space, queries):
    return space.search("acme", "", queries).namings


def test_whitening_sees_through_differences_that_every_product_shares():
    rng = np.random.default_rng(0)

    def crops(products):
        lighting = rng.normal(0, 0.15, (len(products), 12)) @ AXES[20:]
        return unit(AXES[19] + 0.12 * AXES[products] + lighting)

    labelled, asked = np.repeat(np.arange(10), 20), np.repeat(np.arange(10), 10)
    gallery, queries = crops(labelled), crops(asked)

    namings = name(list(map(str, labelled)), gallery, queries)

    assert np.mean(labelled[(queries @ gallery.T).argmax(1)] == asked) < 0.5
    assert np.mean([int(naming.candidates[0].product_id) for naming in namings] == asked) > 0.9


def test_with_one_label_each_scores_are_plain_cosines():
    (naming,) = name(["tea", "jam"], AXES[:2], unit(4 * AXES[:1] + 3 * AXES[1]))

    assert [(one.product_id, one.score) for one in naming.candidates] == [("tea", 0.8), ("jam", 0.6)]
    assert naming.product_id == "tea"


def test_a_side_view_is_not_averaged_into_the_front():
    gallery = np.vstack([AXES[[0] * 9], AXES[1], unit(AXES[1] + AXES[2])])

    (naming,) = name(["tea"] * 10 + ["jam"], gallery, AXES[1:2])

    assert naming.product_id == "tea"


@pytest.mark.parametrize("copies", [1, 100])
def test_a_lone_product_is_named_and_a_stranger_is_not(copies):
    own, stranger = name(["tea"] * copies, AXES[[0] * copies], unit(AXES[[0, 1]] + 0.3 * AXES[5]))

    assert own.product_id == "tea"
    assert stranger.product_id is None
    assert stranger.candidates[0].product_id == "tea"


def test_a_tie_is_unknown():
    (naming,) = name(["small", "large"], AXES[[0, 0]], AXES[:1])

    assert naming.product_id is None


def test_imagined_looks_teach_a_lone_pack_shot_what_to_ignore():
    shots = unit(np.stack([AXES[0] + 0.2 * AXES[1], AXES[0] + 0.2 * AXES[2] + 0.3 * AXES[9]]))
    tinted = unit(shots[:1] + 0.5 * AXES[9])
    looks = [unit(shot + np.linspace(-0.5, 0.5, 60)[:, None] * AXES[9]) for shot in shots]
    space = SearchSpace(ExactIndex(), SqliteState(), "model")

    space.replace("acme", [Batch(Kind.PACK_SHOT, "shots", ["tea", "jam"], shots)])
    assert name_in(space, tinted)[0].candidates[0].product_id == "jam"
    space.replace("acme", [Batch(Kind.LOOK, "shots", ["tea"] * 60 + ["jam"] * 60, np.concatenate(looks))])
    assert name_in(space, tinted)[0].candidates[0].product_id == "tea"


def test_removing_a_batch_leaves_no_trace_in_the_scores():
    rng = np.random.default_rng(0)
    kept, withdrawn, queries = (unit(rng.normal(size=(12, 32)) + 3 * AXES[np.arange(12) % 2]) for _ in range(3))
    space = SearchSpace(ExactIndex(), SqliteState(), "model")
    space.replace("acme", [Batch(Kind.CROP, "a", ["tea", "jam"] * 6, kept)])
    before = name_in(space, queries)

    space.replace("acme", [Batch(Kind.CROP, "b", ["oil", "tea"] * 6, withdrawn)])
    assert name_in(space, queries) != before
    forgotten = space.replace("acme", [Batch(Kind.CROP, "b", [], withdrawn[:0])])

    assert forgotten == ["oil"]
    assert name_in(space, queries) == before


def test_a_removal_that_crashed_part_way_is_finished_when_it_is_sent_again():
    class Crashing(ExactIndex):
        armed = False

        def replace(self, company, batches):
            super().replace(company, batches)
            if self.armed:
                self.armed = False
                raise SystemExit

    index = Crashing()
    space, removal = SearchSpace(index, SqliteState(), "model"), [Batch(Kind.CROP, "a", [], AXES[:0])]
    space.replace("acme", [Batch(Kind.CROP, "a", ["tea"], AXES[:1])])
    index.armed = True
    with pytest.raises(SystemExit):
        space.replace("acme", removal)

    space.replace("acme", removal)

    assert name_in(space, AXES[:1])[0].candidates == ()


def noisy(centres, spread, seed):
    return unit(centres + np.random.default_rng(seed).normal(0, spread, np.shape(centres)))


def test_one_wrong_label_does_not_make_its_two_products_alike():
    tea, jam = noisy(AXES[[0] * 10], 0.02, 0), noisy(AXES[[1] * 10], 0.02, 1)
    clean, mixed = (Whitening.fit(groups, [], 32) for groups in ([tea, jam], [tea[1:], np.vstack([jam, tea[:1]])]))

    apart = [np.linalg.norm((AXES[0] - AXES[1]) @ one.matrix) for one in (clean, mixed)]

    assert apart[1] > 0.7 * apart[0]


@pytest.mark.parametrize(("passed_over", "rivals_named"), [(0, False), (40, True)])
def test_unlabelled_packs_teach_what_is_not_the_product_unless_it_was_often_passed_over(passed_over, rivals_named):
    def packs(centre, count, seed):
        return noisy(np.tile(centre, (count, 1)), 0.05, seed)

    rival, space = unit(AXES[0] + 1.6 * AXES[5]), SearchSpace(ExactIndex(), SqliteState(), "model")
    labelled = np.vstack([packs(AXES[number], 20, number) for number in range(4)])
    space.replace("acme", [Batch(Kind.CROP, "labels", np.repeat(list("abcd"), 20).tolist(), labelled)])
    assert [one.product_id for one in name_in(space, rival[None])] == ["a"]

    others = np.vstack([packs(rival, 150, 7), packs(AXES[0], passed_over, 8)])
    space.replace("acme", [Batch(Kind.BYSTANDER, "labels", [""] * len(others), others)])

    assert {one.product_id for one in name_in(space, packs(AXES[0], 30, 9))} == {"a"}
    assert bool(name_in(space, rival[None])[0].product_id) == rivals_named
