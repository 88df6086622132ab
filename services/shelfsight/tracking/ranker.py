"""The learned model that says how likely each candidate is. XGBoost is imported only when one is loaded."""

import gzip
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.tracking.features import FEATURES, Candidates

Rank: TypeAlias = Callable[[Candidates], Array]


class Ranker:
    """`content` is an XGBoost model in gzip, whose checksum catches a damaged file before XGBoost reads it."""

    def __init__(self, content: bytes, source: Path | str) -> None:
        import xgboost

        self.content = content
        try:
            if not (model := gzip.decompress(content)):
                raise EOFError
            self.booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(model))
        except (OSError, EOFError, zlib.error, xgboost.core.XGBoostError):
            raise InputError(source, "not a ranker from `shelfsight train ranker`, or damaged") from None
        if self.booster.feature_names != list(FEATURES):
            raise InputError(source, "this ranker was fitted on other features; run `shelfsight train ranker` again")

    def __call__(self, candidates: Candidates) -> Array:
        return self.chances(candidates.features)

    def chances(self, features: Array) -> Array:
        """A row for each track. What a row lacks of 1 is the chance that the product is none of its candidates."""
        chances = self.booster.inplace_predict(features.reshape(-1, len(FEATURES))).reshape(features.shape[:2])
        return np.asarray(chances / np.maximum(1, chances.sum(1, keepdims=True)))
