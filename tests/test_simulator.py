from random import Random

import numpy as np
import pytest

from shelfsight.core.geometry import centres, sizes
from shelfsight.simulator.layout import Lane, Layout, Row
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.obstructions import OBSTRUCTIONS
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.shapes import SHAPES
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.truth import Region
from shelfsight.simulator.variety import ShelfVariety
from shelfsight.simulator.views import pack_shot, shelf_view


def three_lanes(**shot):
    """Two packs with a gap between them, at 4 pixels to the centimetre, seen from far away."""
    first, second = invent_family(Random(1), Materials(), kind="brick", flavours=2)
    lanes = Lane(first, 20, 15, (1, 1)), Lane(first, 35, 15, ()), Lane(second, 50, 15, (1,))
    layout = Layout(100, 60, -20, 120, 1, (Row(5, 45, lanes),))
    return first, second, render_shelf(layout, Shot(400, 240, distance=500, **shot), Random(3), Materials())


def test_ground_truth_is_where_the_layout_put_things():
    first, second, shelf = three_lanes()

    order = np.argsort(shelf.boxes[:, 0])
    assert [shelf.product_ids[i] for i in order] == [first.product_id, second.product_id]
    np.testing.assert_allclose(centres(shelf.boxes[order])[:, 0], [110, 230], atol=1.5)
    np.testing.assert_allclose(sizes(shelf.boxes), [[first.shape.width * 4, first.shape.height * 4]] * 2, atol=3)
    np.testing.assert_allclose(shelf.gaps, [[140, 20, 200, 180]], atol=2)
    assert shelf.regions[100, 170] == Region.GAP


@pytest.mark.parametrize("kind", OBSTRUCTIONS)
def test_an_obstruction_has_a_box_around_its_pixels(kind):
    *_, shelf = three_lanes(obstructions=(kind,))

    rows, columns = np.nonzero(shelf.regions == Region.OBSTRUCTION)
    np.testing.assert_allclose(shelf.obstructions, [[columns.min(), rows.min(), columns.max(), rows.max()]], atol=12)


@pytest.mark.parametrize("kind", SHAPES)
def test_a_family_is_alike_but_not_the_same(kind):
    family = invent_family(Random(4), Materials(), kind=kind, flavours=2, second_size=True)
    first, second, larger = family

    assert len({product.product_id for product in family}) == 3
    assert first.shape == second.shape
    assert (first.skin != second.skin).any()
    assert larger.shape.height > first.shape.height
    for pixels, box in (pack_shot(first, 80, Random(0)), shelf_view(first, family, Random(0))):
        assert (box[2:] <= pixels.shape[1::-1]).all()


def test_a_seed_gives_the_same_shelves_and_every_box_is_inside():
    fronts = [np.full((30, 20, 3), 90, np.uint8)]
    one, other = (ShelfVariety(Materials(fronts, fronts), 7) for _ in range(2))
    for _ in range(15):
        shelf = one.render(320, 256)

        assert np.array_equal(shelf.pixels, other.render(320, 256).pixels)
        assert (shelf.boxes >= 0).all()
        assert (shelf.boxes <= (320, 256) * 2).all()
        assert (sizes(shelf.boxes) > 0).all()
