"""Floors under the shipped models' accuracy on public photos that they were not trained on."""

import pytest
from measures import detection_figures, naming_figures, run_on

from shelfsight.app.recognizer import Recognizer
from shelfsight.detect.scan import LEAST_SCORE


@pytest.mark.parametrize(("dataset", "ap50", "f1"), [("webmarket", 0.80, 0.75), ("tobacco/test", 0.98, 0.95)])
def test_detection(real_data, dataset, ap50, f1):
    figures = detection_figures(run_on(Recognizer(), real_data / dataset, LEAST_SCORE))

    assert figures["ap50"] >= ap50
    assert figures["f1"] >= f1


def test_naming_from_pack_shots(real_data):
    figures = naming_figures(run_on(Recognizer(real_data / "crackers/catalog"), real_data / "crackers"))

    assert figures["found"] >= 0.96
    assert figures["named"] >= 0.96


@pytest.mark.parametrize(("dataset", "found", "top1"), [("milk", 0.85, 0.965), ("tobacco", 0.98, 0.90)])
def test_naming_from_labelled_photos(real_data, dataset, found, top1):
    recognizer = Recognizer(labels=real_data / dataset / "labelled")

    figures = naming_figures(run_on(recognizer, real_data / dataset / "test"))

    assert figures["found"] >= found
    assert figures["top1"] >= top1
