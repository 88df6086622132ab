"""Accuracy figures, from what the recogniser said and what is true."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shelfsight.app.recognizer import Recognizer
from shelfsight.core.arrays import Boxes
from shelfsight.core.geometry import as_boxes, ious
from shelfsight.core.recognition import Box, Product
from shelfsight.detect.detector import DEFAULT_MIN_SCORE
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.labels.dataset import read_labels

STRANGER = "other"
"""The class that the public sets give to a product outside the catalogue."""


@dataclass(frozen=True)
class Outcome:
    """Each predicted product with the true name of the box that it matched, or None; and all true names."""

    matches: list[tuple[Product, str | None]]
    true_names: list[str]


def match(boxes: Sequence[Box], truth: Boxes) -> list[int | None]:
    """Each box in turn takes the free true box that it overlaps most, from an IoU of 0.5.

    >>> match([(0, 0, 10, 10), (1, 0, 10, 10), (20, 0, 24, 10)], as_boxes([[0, 0, 10, 10], [20, 0, 30, 10]]))
    [0, None, None]
    """
    free = np.ones(len(truth), bool)
    matches: list[int | None] = []
    for overlaps in ious(as_boxes(boxes), truth):
        best = int((overlaps * free).argmax()) if (overlaps * free >= 0.5).any() else None
        matches.append(best)
        if best is not None:
            free[best] = False
    return matches


def compare(photos: Iterable[tuple[Sequence[Product], Boxes, Sequence[str]]]) -> Outcome:
    outcome = Outcome([], [])
    for products, boxes, names in photos:
        ranked = sorted(products, key=lambda product: -product.score)
        for product, position in zip(ranked, match([product.box for product in ranked], boxes), strict=True):
            outcome.matches.append((product, None if position is None else names[position]))
        outcome.true_names.extend(names)
    return outcome


def run_on(recognizer: Recognizer, dataset: Path, min_score: float = DEFAULT_MIN_SCORE) -> Outcome:
    return compare(
        (recognizer.recognize(photo.path, min_score=min_score).products, photo.boxes, photo.product_ids)
        for photo in read_labels(dataset)
    )


def average_precision(hits: Sequence[bool], true_count: int) -> float:
    """`hits` is in order of falling score.

    >>> average_precision([True, False, False, True], 4)
    0.375
    """
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1] @ np.array(hits) / true_count)


def detection_figures(outcome: Outcome) -> dict[str, float]:
    """From a run at a low threshold."""
    ranked = sorted(outcome.matches, key=lambda pair: -pair[0].score)
    shown = [name is not None for product, name in ranked if product.score >= DEFAULT_MIN_SCORE]
    return {
        "ap50": average_precision([name is not None for _, name in ranked], len(outcome.true_names)),
        "f1": 2 * sum(shown) / (len(shown) + len(outcome.true_names)),
    }


def naming_figures(outcome: Outcome) -> dict[str, float]:
    known = [(product, name) for product, name in outcome.matches if name not in (None, STRANGER)]
    figures = {
        "found": len(known) / sum(name != STRANGER for name in outcome.true_names),
        "top1": sum(product.candidates[0].product_id == name for product, name in known) / len(known),
        "named": sum(product.product_id == name for product, name in known) / len(known),
    }
    if strangers := [product for product, name in outcome.matches if name == STRANGER]:
        figures["strangers_named"] = sum(product.product_id is not None for product in strangers) / len(strangers)
    return figures


def crop_figures(folder: Path) -> dict[str, float]:
    recognizer = Recognizer(folder / "gallery")
    right = [
        recognizer.recognize(shot.path, whole_image=True).products[0].candidates[0].product_id == shot.product_id
        for shot in find_pack_shots(folder / "query")
    ]
    return {"top1": sum(right) / len(right)}
