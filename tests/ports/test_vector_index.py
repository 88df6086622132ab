"""The contract of the vector index port. Each adapter is one more parameter of `index`."""

import numpy as np
import pytest

from shelfsight.adapters.exact_index import ExactIndex


@pytest.fixture(params=[ExactIndex])
def index(request):
    return request.param()


def at(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 1).astype(np.float32)


def test_gives_different_products_best_first(index):
    index.add("acme", ["tea", "jam", "tea", "oil", "tea"], at(0, 60, 1, 90, 2))

    found = index.nearest_products("acme", at(0, 90), limit=2)

    assert found.product_ids.tolist() == [["tea", "jam"], ["oil", "jam"]]
    np.testing.assert_allclose(found.scores[0], [1, 0.5], atol=1e-5)


def test_sees_what_is_added_after_a_search(index):
    index.add("acme", ["tea"], at(0))
    assert index.nearest_products("acme", at(80), limit=5).product_ids.tolist() == [["tea"]]

    index.add("acme", ["marmalade"], at(90))

    assert index.nearest_products("acme", at(80), limit=5).product_ids.tolist() == [["marmalade", "tea"]]


def test_companies_never_see_each_other(index):
    index.add("acme", ["tea"], at(0))
    index.add("rival", ["jam"], at(50))

    assert index.nearest_products("rival", at(0), limit=5).product_ids.tolist() == [["jam"]]
    assert index.nearest_products("newcomer", at(0), limit=5).product_ids.shape == (1, 0)
