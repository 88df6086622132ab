"""From scores to a name, or to unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.recognition import Candidate
from shelfsight.core.yardstick import Yardstick, best_columns
from shelfsight.v1.events_pb2 import Facing

CANDIDATES = 5
NAMING_CONFIDENCE = 0.5

Shortlist: TypeAlias = list[tuple[str, float]]
"""Products and their scores, best first."""


@dataclass(frozen=True)
class Naming:
    product_id: str | None = None
    confidence: float = 0.0
    candidates: tuple[Candidate, ...] = ()


def name_by(scores: Array, yardstick: Yardstick, facings: Array | slice = slice(None)) -> list[Naming]:
    """`scores` has a row for each facing, and a column for each of the yardstick's products."""
    if not scores.size:
        return [Naming()] * len(scores)
    _, candidates = shortlists(scores, yardstick)
    return [
        Naming(own[0][0] if confidence > NAMING_CONFIDENCE else None, confidence, tuple(starmap(Candidate, own)))
        for own, confidence in zip(candidates, _confidences(scores, yardstick, facings), strict=True)
    ]


def name_facings(facings: Sequence[Facing], scores: Array, yardstick: Yardstick) -> Array:
    """`name_by`, written on all of a frame's facings. Returns the candidates' columns."""
    columns, candidates = shortlists(scores, yardstick)
    for facing, own, confidence in zip(facings, candidates, _confidences(scores, yardstick), strict=True):
        write_name(facing, own[0][0] if confidence > NAMING_CONFIDENCE else "", confidence, own)
    return columns


def shortlists(scores: Array, yardstick: Yardstick) -> tuple[Array, list[Shortlist]]:
    """Each row's best columns, and their products and scores."""
    columns = best_columns(scores, CANDIDATES)
    names = np.array(yardstick.product_ids, object)[columns].tolist()
    best = np.take_along_axis(scores, columns, 1).astype(float).round(4).tolist()
    return columns, [list(zip(*own, strict=True)) for own in zip(names, best, strict=True)]


def write_name(facing: Facing, product_id: str, confidence: float, candidates: Shortlist) -> None:
    """An empty `product_id` is unknown."""
    product = facing.product
    product.confidence = confidence
    if product_id:
        product.product_id = product_id
    else:
        product.ClearField("product_id")
    product.ClearField("candidates")
    add = product.candidates.add
    for name, score in candidates:
        add(product_id=name, score=score)


def _confidences(scores: Array, yardstick: Yardstick, facings: Array | slice = slice(None)) -> list[float]:
    if not scores.size:
        return [0] * len(scores)
    return list(yardstick.confidences(scores, facings).astype(float).round(4).tolist())
