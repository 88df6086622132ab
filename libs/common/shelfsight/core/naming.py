"""From scores to a name, or to unknown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.recognition import Candidate
from shelfsight.core.yardstick import Yardstick, best_columns
from shelfsight.v1.events_pb2 import Facing

CANDIDATES = 5
NAMING_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Naming:
    product_id: str | None = None
    confidence: float = 0.0
    candidates: tuple[Candidate, ...] = ()


def name_by(scores: Array, yardstick: Yardstick, facings: Array | slice = slice(None)) -> list[Naming]:
    """`scores` has a row for each facing, and a column for each of the yardstick's products."""
    if not scores.size:
        return [Naming()] * len(scores)
    columns = best_columns(scores, CANDIDATES)
    best = np.take_along_axis(scores, columns, 1)
    confidences = yardstick.confidences(scores, facings).astype(float).round(4).tolist()
    namings = []
    for own, row, confidence in zip(columns.tolist(), best.astype(float).round(4).tolist(), confidences, strict=True):
        candidates = tuple(map(Candidate, (yardstick.product_ids[column] for column in own), row))
        namings.append(
            Naming(candidates[0].product_id if confidence > NAMING_CONFIDENCE else None, confidence, candidates)
        )
    return namings


def write_names(facings: Sequence[Facing], namings: Sequence[Naming]) -> None:
    for facing, naming in zip(facings, namings, strict=True):
        product = facing.product
        product.confidence = naming.confidence
        product.ClearField("product_id")
        if naming.product_id:
            product.product_id = naming.product_id
        del product.candidates[:]
        for candidate in naming.candidates:
            product.candidates.add(product_id=candidate.product_id, score=candidate.score)


def candidate_parts(naming: Naming, part: Array, yardstick: Yardstick) -> list[float]:
    """One stage's share of each candidate's score, from that facing's row of them."""
    return list(part[[yardstick.columns[candidate.product_id] for candidate in naming.candidates]].tolist())
