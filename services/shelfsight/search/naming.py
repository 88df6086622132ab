"""From a crop's vector to a name, or to unknown."""

from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.ports import VectorIndex
from shelfsight.core.recognition import Candidate
from shelfsight.search.rescoring import Rescoring

_SHORTLIST = 30
_CANDIDATES = 5
_TEMPERATURE = 0.03
_STRANGER_SCORES = (0.5, 0.36)
"""What a product outside the catalogue may score, with no whitening and with full whitening.

Raising them names fewer strangers, and leaves more dim or turned products unknown.
"""
_NAMING_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Naming:
    product_id: str | None = None
    confidence: float = 0.0
    candidates: tuple[Candidate, ...] = ()


def name_crops(vectors: Vectors, index: VectorIndex, company: str, rescoring: Rescoring) -> list[Naming]:
    shortlists = index.nearest_products(company, vectors, _SHORTLIST).product_ids
    scores = rescoring.scores(vectors, shortlists)
    order = np.argsort(-scores, axis=1, kind="stable")
    scores, shortlists = np.take_along_axis(scores, order, 1), np.take_along_axis(shortlists, order, 1)
    namings = []
    for product_ids, row, confidence in zip(
        shortlists[:, :_CANDIDATES].tolist(),
        scores[:, :_CANDIDATES].tolist(),
        confidences(scores, rescoring.trust).tolist(),
        strict=True,
    ):
        candidates = tuple(Candidate(name, round(score, 4)) for name, score in zip(product_ids, row, strict=True))
        product_id = product_ids[0] if confidence >= _NAMING_CONFIDENCE else None
        namings.append(Naming(product_id, round(confidence, 4), candidates))
    return namings


def confidences(scores: Array, trust: float) -> Array:
    """The first candidate's share of a softmax over all of them and "none of these"."""
    stranger = np.full((len(scores), 1), np.interp(trust, (0, 1), _STRANGER_SCORES))
    return np.asarray(1 / np.exp((np.hstack([scores, stranger]) - scores[:, :1]) / _TEMPERATURE).sum(1))
