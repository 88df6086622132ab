"""Lists of shelves are remembered between calls, and must still show what any process has written."""

import pytest
from scenes import at

from shelfsight.query.service import Query
from shelfsight.query.stage import QueryStage


def stock(shop, shelf, *product_ids):
    event = shop.event("a", shelf=shelf)
    for product_id in product_ids:
        event.shelves[0].state.places.add(track_id=product_id, product_id=product_id)
    QueryStage(shop.query).handle(event)


def test_another_replica_finds_a_product_where_it_stands_now(sketch):
    shelves = Query(sketch.state, sketch.blobs, sketch.library, lambda: sketch.now_ms).shelves
    stock(sketch, "default/leeds/one", "044000031114", "tea")
    stock(sketch, "default/york/one", "tea")
    stock(sketch, "rival/leeds/one", "044000031114")
    assert list(shelves.holding("0044000031114", "default")) == ["default/leeds/one"]

    stock(sketch, "default/leeds/one", "tea")
    stock(sketch, "default/york/one", "044000031114")

    assert list(shelves.holding("0044000031114", "default")) == ["default/york/one"]
    assert list(shelves.holding("0044000031114", "default", "leeds")) == []


def test_overviews_read_only_the_shelves_that_have_changed(sketch, monkeypatch):
    for name in "123":
        sketch.show("aab", shelf=f"default/leeds/{name}")
    sketch.query.reviews.overviews("default")
    sketch.show("aabcc", shelf="default/leeds/2")
    asked, get = [], sketch.state.get
    monkeypatch.setattr(sketch.state, "get", lambda key: asked.append(key) or get(key))

    assert [one.facings for one in sketch.query.reviews.overviews("default")] == [3, 5, 3]
    assert asked == ["reviews/default/leeds/2"]


@pytest.mark.parametrize("days_apart", [1, 100])
def test_findings_are_listed_across_days_and_stores_from_any_place(sketch, days_apart):
    for day in (0, days_apart):
        for store in ("leeds", "leeds 2"):
            for hour, row in enumerate(["aabb"] * 2 + ["aa__"] * 2 + ["aabb"] * 2):
                sketch.show(row, hour=24 * day + hour, shelf=f"default/{store}/cam")
    tasks = sketch.query.tasks
    ids = [one.id for one in tasks.between("default")]

    assert len(ids) == len(sketch.blobs.keys("findings")) == 4
    for place, after in enumerate(ids, 1):
        assert [one.id for one in tasks.between("default", after_id=after)] == ids[place:]
    assert [one.id for one in tasks.between("default", start_ms=at(24))] == ids[1::2]
    assert {one.id for one in tasks.closed("default", limit=2)} == set(ids[1::2])
    assert len(tasks.closed("default")) == 4
