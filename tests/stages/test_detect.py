from itertools import pairwise

import numpy as np
import pytest
from measures import match
from tiny_models import colour_grid, fixed_answer

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.app.recognizer import Recognizer
from shelfsight.core.errors import InputError
from shelfsight.core.geometry import as_boxes, ious
from shelfsight.detect.models import DetectorModel
from shelfsight.detect.runs import weigh_by_neighbours
from shelfsight.detect.scan import tile_spans
from shelfsight.detect.suppression import suppress
from shelfsight.simulator.showcase import render_showcase
from shelfsight.simulator.truth import Region
from shelfsight.vision.crops import cut

YOLO_LAYOUTS = {
    "v8": np.array([[100, 200, 40, 80, 0.1, 0.9], *[[9, 9, 5, 5, 0.01, 0.01]] * 20]).T,
    "v5": np.array([[100, 200, 40, 80, 0.9, 1], *[[9, 9, 5, 5, 0.01, 1]] * 20]),
    "with suppression built in": np.array([[80, 160, 120, 240, 0.9, 2], *[[0] * 6] * 20]),
}


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def test_suppression_merges_repeats_and_keeps_neighbours():
    boxes = as_boxes([[0, 0, 10, 20], [2, 0, 12, 20], [11, 0, 21, 20], [14, 4, 18, 8]])

    kept, scores = suppress(boxes, np.array([0.9, 0.9, 0.8, 0.6]))

    assert kept.round().tolist() == [[1, 0, 11, 20], [11, 0, 21, 20], [14, 4, 18, 8]]
    assert scores.tolist() == [0.9, 0.8, 0.3]


def test_a_faint_box_gains_in_a_run_and_loses_alone():
    boxes = as_boxes([[0, 0, 10, 20], [10, 1, 20, 21], [50, 0, 60, 20], [60, 0, 70, 8]])

    scores = weigh_by_neighbours(boxes, np.array([0.9, 0.3, 0.5, 1]))

    assert scores == pytest.approx([0.9, 0.42, 0.4, 1])


@pytest.mark.parametrize("length", [1, 640, 641, 1151, 1153, 5000])
def test_tiles_answer_for_every_pixel_once(length):
    spans = tile_spans(length, 640)

    assert (spans[0][1], spans[-1][2]) == (0, length)
    assert all(first[2] == second[1] for first, second in pairwise(spans))
    assert all(start <= begin < end <= start + 640 for start, begin, end in spans)


def test_a_thousand_products_are_all_found(recognizer):
    shelf = render_showcase(5, (3840, 2160), facings=1000).shelf

    found = [product.box for product in recognizer.recognize(shelf.pixels).products]

    hits = sum(position is not None for position in match(found, shelf.boxes))
    assert len(shelf.boxes) >= 1000
    assert hits >= 0.99 * len(shelf.boxes)
    assert hits >= 0.97 * len(found)


def test_a_person_is_an_obstruction_and_never_a_gap(recognizer):
    shelf = render_showcase(2, (1600, 1000), facings=60, obstructions=("person",)).shelf

    result = recognizer.recognize(shelf.pixels)

    assert ious(as_boxes(result.obstructions), shelf.obstructions).max() > 0.5
    assert all((cut(shelf.regions, gap) == Region.OBSTRUCTION).mean() < 0.05 for gap in result.gaps)


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (900, 2), (1080, 1920)])
@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_photo_has_no_products_and_no_gaps(recognizer, shape, grey):
    result = recognizer.recognize(np.full((*shape, 3), grey, np.uint8))

    assert (result.products, result.gaps) == ((), ())


@pytest.mark.parametrize("layout", YOLO_LAYOUTS)
def test_yolo_exports_are_decoded(tmp_path, layout):
    model = DetectorModel(OnnxInference(fixed_answer(tmp_path / "yolo.onnx", YOLO_LAYOUTS[layout])))

    found = model.propose(np.zeros((480, 640, 3), np.uint8))

    assert found.boxes[found.scores > 0.5].tolist() == [[80, 160, 120, 240]]


def test_gaps_still_work_with_a_users_detector(tmp_path, recognizer, shop):
    own = Recognizer(detector=fixed_answer(tmp_path / "yolo.onnx", YOLO_LAYOUTS["v8"])).recognize(shop.photo)
    shipped = recognizer.recognize(shop.photo)

    assert own.gaps
    assert own.gaps == shipped.gaps
    assert own.products != shipped.products


def test_a_model_of_another_kind_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a detector"):
        Recognizer(detector=colour_grid(tmp_path / "grid.onnx"))
