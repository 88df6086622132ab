"""The contract of the vector index port."""

import tracemalloc

import numpy as np
import pytest
from qdrant_client import QdrantClient

from shelfsight.adapters.exact_index import ExactIndex
from shelfsight.adapters.qdrant_index import QdrantIndex, connect
from shelfsight.core.ports import Batch, Kind, batch_rank
from shelfsight.core.settings.servers import QdrantSettings

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode performs exact")


@pytest.fixture(params=["exact", "qdrant in local mode", pytest.param("qdrant by URL", marks=pytest.mark.cluster)])
def index(request, namespace):
    index = {
        "exact": ExactIndex,
        "qdrant in local mode": lambda: QdrantIndex(QdrantClient(":memory:"), namespace),
        "qdrant by URL": lambda: connect(QdrantSettings(url=request.getfixturevalue("qdrant_url")), namespace),
    }[request.param]()
    index.create(2)
    yield index
    index.drop()


def at(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 1).astype(np.float32)


def crops(source, names, vectors, store="leeds", time_ms=0):
    return Batch(Kind.CROP, source, names, vectors, store, time_ms)


def nearest(index, *degrees, company="acme", store="leeds", limit=5):
    return index.nearest(company, Kind.CROP, store, at(*degrees), limit)


def test_gives_the_nearest_first(index):
    index.replace("acme", [crops("a", ["tea", "jam", "oil"], at(0, 60, 90))])

    assert nearest(index, 0, 90, limit=2) == [["tea", "jam"], ["oil", "jam"]]


def test_a_batch_replaces_its_earlier_self_and_no_other(index):
    index.replace("acme", [crops("a", ["tea", "tea", "oil"], at(0, 1, 2)), crops("b", ["jam"], at(90))])
    assert nearest(index, 0) == [["tea", "tea", "oil", "jam"]]

    index.replace("acme", [crops("a", ["coffee"], at(0))])
    assert nearest(index, 0) == [["coffee", "jam"]]
    assert index.products_in("acme", Kind.CROP, "a") == {"coffee"}

    index.replace("acme", [crops("a", [], at())])
    assert nearest(index, 0) == [["jam"]]


def test_examples_say_which_row_of_which_batch_they_are(index):
    index.replace("acme", [crops("a", ["tea", "jam", "tea"], at(0, 60, 90))])

    assert list(index.newest("acme", Kind.CROP, 10, ["tea"]).origins) == [("a", 0), ("a", 2)]


def test_companies_stores_and_kinds_never_see_each_other(index):
    index.replace("acme", [crops("a", ["tea"], at(0)), crops("b", ["oil"], at(0), store="york")])
    index.replace("acme", [Batch(Kind.MEAN, "a", ["rice"], at(0))])
    index.replace("rival", [crops("a", ["jam"], at(50))])

    assert nearest(index, 0) == [["tea"]]
    assert nearest(index, 0, company="rival") == [["jam"]]
    assert nearest(index, 0, company="newcomer") == [[]]
    assert index.nearest("acme", Kind.MEAN, "", at(0), 5) == [["rice"]]
    assert index.newest("rival", Kind.CROP, 9).product_ids == ["jam"]
    assert index.newest("rival", Kind.CROP, 9, ["tea"]).product_ids == []


def test_samples_the_newest_in_one_agreed_order(index):
    tied = sorted("xyz", key=lambda source: batch_rank("acme", Kind.CROP, source))
    index.replace("acme", [crops(source, [source], at(0), time_ms=5) for source in "xyz"])
    index.replace("acme", [crops("new", ["tea"] * 600, at(*range(600)), time_ms=9), crops("old", ["tea"], at(0))])

    found = index.newest("acme", Kind.CROP, 603)

    assert found.product_ids == ["tea"] * 600 + tied
    np.testing.assert_allclose(found.vectors[:600], at(*range(600)), atol=5e-4)
    assert index.newest("acme", Kind.CROP, 9, ["x", "unheard of"]).product_ids == ["x"]


def test_keeps_a_vector_s_length_and_searches_by_direction(index):
    index.replace("acme", [Batch(Kind.MEAN, "a", ["short", "long"], at(0, 30) * [[0.5], [1]])])

    assert index.nearest("acme", Kind.MEAN, "", at(0), 1) == [["short"]]
    np.testing.assert_allclose(index.newest("acme", Kind.MEAN, 1).vectors, [[0.5, 0]], atol=1e-6)


def test_creating_again_loses_nothing(index):
    index.replace("acme", [crops("a", ["tea"], at(0))])

    index.create(2)

    assert nearest(index, 0) == [["tea"]]


def test_the_exact_index_sees_what_another_process_writes(tmp_path):
    serving, rebuilding = ExactIndex(tmp_path / "index"), ExactIndex(tmp_path / "index")
    assert nearest(serving, 0) == [[]]

    rebuilding.replace("acme", [crops("a", ["tea"], at(0))])

    assert nearest(serving, 0) == [["tea"]]


def test_a_batch_that_moves_to_another_store_leaves_the_first(index):
    index.replace("acme", [crops("a", ["tea"], at(0)), crops("b", ["jam"], at(9))])
    assert (nearest(index, 0), nearest(index, 0, store="york")) == ([["tea", "jam"]], [[]])

    index.replace("acme", [crops("a", ["tea"], at(0), store="york")])

    assert (nearest(index, 0), nearest(index, 0, store="york")) == ([["jam"]], [["tea"]])


def test_the_exact_index_holds_no_more_stores_than_fit_its_memory():
    store_bytes, vectors = 2 * 1000 * 256, np.random.default_rng(0).normal(size=(1000, 256)).astype(np.float32)
    index, stores = ExactIndex(held_bytes=3 * store_bytes), list(map(str, range(12)))
    index.replace("acme", [crops(store, [store] * 1000, vectors, store) for store in stores])

    tracemalloc.start()
    found = [index.nearest("acme", Kind.CROP, store, vectors[:1], 1)[0][0] for store in stores * 2]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert found == stores * 2
    assert held < 5 * store_bytes
