from random import Random

import numpy as np
import pytest
from sketches import SHELF

from shelfsight.core.geometry import as_boxes, warped_points
from shelfsight.core.rows import find_rows
from shelfsight.query.structure.layouts import positions_of
from shelfsight.v1.layout_pb2 import Standing


def standings(sketch):
    """A letter for each position: Right, Empty, Wrong, Unknown, eXtra or Missing. A hidden one is a dot."""
    letters = {"EXTRA": "X"}
    names = [
        [(one.hidden, Standing.Name(one.standing)[9:]) for one in row.positions]
        for row in sketch.query.reviews.layout(SHELF).rows
    ]
    return ["".join("." if hidden else letters.get(name, name[0]) for hidden, name in row) for row in names]


@pytest.mark.parametrize(
    "view",
    [
        np.eye(3),
        [[1, -0.15, 0], [0.15, 1, 0], [0, 0, 1]],
        [[1, 0, 0], [0.25, 1, 0], [0.0007, 0, 1]],
        [[1, 0.2, 0], [0, 1, 0], [0, 0.0006, 1]],
    ],
    ids=["square on", "rolled", "from the side", "from above"],
)
def test_rows_are_found_under_perspective(view):
    rng, corners, expected = Random(1), [], []
    for row in range(6):
        expected.append([])
        for column in (column for column in range(20) if rng.random() > 0.15):
            left, foot, height = 50 * column, 130 * row + 100 - rng.uniform(0, 5), rng.uniform(60, 100)
            expected[-1].append(len(corners))
            corners.append([(x, y) for x in (left, left + 46) for y in (foot - height, foot)])
    seen = warped_points(np.array(corners), view)

    assert [row.tolist() for row in find_rows(as_boxes(np.hstack([seen.min(1), seen.max(1)])))] == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["abbcdd", "eeff"], ["RRRRRR", "RRRR"]),
        (["bbcdd", "eeff"], ["MRRRRR", "RRRR"]),
        (["abbxcdd", "ee?f"], ["RRRXRRR", "RRUR"]),
        (["a_bxdd", "____"], ["RERWRR", "EEEE"]),
        (["##b.dd", "eeff"], ["..R.RR", "RRRR"]),
        (["eeff"], ["......", "RRRR"]),
    ],
)
def test_each_row_is_aligned_with_its_planogram(sketch, rows, expected):
    sketch.plan("abbcdd", "eeff")

    sketch.show(*rows)

    assert standings(sketch) == expected


def test_a_gap_names_what_stood_there(sketch):
    sketch.show("abbc_", times=2)

    sketch.show("a____")

    layout = sketch.query.reviews.layout(SHELF)
    assert [position.expected_product_id for position in positions_of(layout)] == ["a", "b", "b", "c", ""]


def test_a_frame_becomes_the_planogram_with_its_gaps_filled(sketch):
    sketch.show("aabb?c", "dd", times=2)
    sketch.show("aa_b?c", "dd")

    planogram = sketch.query.planning.use_frame(SHELF, "", "tester").planogram
    sketch.show("aabb?c", "dx")

    assert ["".join(one.product_id for one in row.positions) for row in planogram.rows] == ["aabbc", "dd"]
    assert standings(sketch) == ["RRRRUR", "RW"]
