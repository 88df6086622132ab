"""What search remembers between frames must never change its answers."""

from collections import Counter
from concurrent.futures import Future

import numpy as np
import pytest

from shelfsight.adapters.byte_product import byte_product
from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import OutageError
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.vector_table import VectorTable
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns
from shelfsight.search.space import SearchSpace

LOOKS = np.random.default_rng(0).normal(size=(60, 32))


def crops(products, seed):
    return unit(LOOKS[products] + np.random.default_rng(seed).normal(0, 0.3, (len(products), 32))).astype(np.float32)


def labels(source, products, store="leeds", seed=0):
    products = list(products)
    return [Batch(Kind.CROP, source, [f"p{one}" for one in products], crops(products, seed), store)]


def answer(space, vectors):
    found = space.search("acme", "leeds", vectors, camera="cam")
    return found.namings, found.yardstick.voters, found.yardstick.lone_products


class Counting(ExactIndex):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def nearest(self, company, kind, store, queries, limit):
        self.counts["queries"] += len(queries)
        return super().nearest(company, kind, store, queries, limit)

    def newest(self, company, kind, limit, product_ids=None):
        found = super().newest(company, kind, limit, product_ids)
        self.counts[kind] += len(found.product_ids)
        return found


class Later(list):
    """An executor whose jobs wait for the test."""

    def submit(self, *job):
        self.append((Future(), *job))
        return self[-1][0]

    def run(self):
        future, work, *arguments = self.pop()
        future.set_result(work(*arguments))


@pytest.mark.parametrize("labellings_missed", [1, 3, 300])
def test_a_replica_answers_as_a_new_one_would_whatever_another_has_learnt_meanwhile(labellings_missed):
    index, state, rng = ExactIndex(), SqliteState(), np.random.default_rng(1)
    learner, replica = SearchSpace(index, state, "model"), SearchSpace(index, state, "model")
    frame = crops(list(range(60)), 9)
    for _ in range(5):
        answer(replica, frame)
        for seed in rng.integers(2**30, size=labellings_missed).tolist():
            products = rng.integers(60, size=rng.integers(12))
            learner.replace("acme", labels(str(seed % 6), products, ("leeds", "york")[seed % 2], seed))

        assert answer(replica, frame) == answer(SearchSpace(index, state, "model"), frame)


def test_the_index_is_asked_only_about_changed_facings_and_relabelled_products():
    index, state = Counting(), SqliteState()
    space, frame = SearchSpace(index, state, "model"), crops(list(range(20)), 1)
    space.replace("acme", labels("a", range(60)))
    answer(space, frame)
    frame[:2] = crops([30, 31], 2)
    SearchSpace(index, state, "model").replace("acme", labels("b", [5], store="york"))
    index.counts.clear()

    namings, voters, _ = answer(space, frame)

    assert (index.counts["queries"], index.counts[Kind.MEAN]) == (2, 1)
    assert [names[0] for names in voters[:3]] == [one.product_id for one in namings[:3]] == ["p30", "p31", "p2"]


@pytest.fixture
def large():
    index, state, later = Counting(), SqliteState(), Later()
    space = SearchSpace(index, state, "model", later)
    space.replace("acme", labels("a", list(range(59)) * 40))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shelfsight.search.fitting._REST_PER_WORK", 0)
        answer(space, crops([0], 1))
        space.replace("acme", labels("b", [59]))
        yield space, index, state, later


def test_a_large_company_s_new_product_is_named_at_once_and_its_whitening_follows(large):
    space, index, state, later = large
    frame = crops([59, 3], 2)
    index.counts.clear()

    assert [one.product_id for one in answer(space, frame)[0]] == ["p59", "p3"]
    assert index.counts[Kind.CROP] == 0
    later.run()

    assert answer(space, frame) == answer(SearchSpace(index, state, "model"), frame)
    assert not later


def test_a_fit_that_met_an_outage_is_tried_again(large):
    space, _, _, later = large
    answer(space, crops([0], 1))
    later.pop()[0].set_exception(OutageError("Qdrant is away"))

    with pytest.raises(OutageError):
        answer(space, crops([0], 1))

    assert answer(space, crops([0], 1))[0][0].product_id == "p0"
    assert len(later) == 1


@pytest.mark.parametrize("multiply", [None, byte_product])
def test_a_large_table_finds_what_floats_would(multiply):
    rng = np.random.default_rng(0)
    vectors, queries = (unit(rng.normal(size=(count, 64)).astype(np.float32) + 1) for count in (9000, 40))
    vectors[:2], queries[:2] = (np.eye(64)[:2] * [[1], [-1]],) * 2
    names = list(map(str, range(len(vectors))))

    found = np.array(VectorTable.of(names, names, vectors).nearest(queries, 10, multiply), int)

    cosines = queries @ vectors.T
    np.testing.assert_allclose(np.take_along_axis(cosines, found, 1), -np.sort(-cosines)[:, :10], atol=1e-4)


@pytest.mark.parametrize("columns", [0, 4, 300, 1001, 50_007])
def test_the_best_columns_are_those_of_a_full_sort(columns):
    scores = np.random.default_rng(0).normal(size=(7, columns))
    scores[0] = np.arange(columns)

    np.testing.assert_array_equal(best_columns(scores, 10), np.argsort(-scores)[:, :10])
