"""One embedder run: fine-tune on a long-tailed catalogue, then name crops by the nearest whitened mean."""

import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from long_tail_classifier import summary

from shelfsight.core.arrays import Array
from shelfsight.core.errors import raise_error
from shelfsight.core.models import SHIPPED_DETECTOR
from shelfsight.core.vectors import unit
from shelfsight.search.whitening import Whitening
from shelfsight.training.classifier.accuracy import measure
from shelfsight.training.embedder.real_crops import read_real_crops
from shelfsight.training.embedder.recipe import fit_embedder, train_embedder
from shelfsight.training.inference import describe
from shelfsight.training.long_tail.splits import cut_to_imbalance
from shelfsight.training.long_tail.strategy import parse_strategy
from shelfsight.training.options import USUAL_LABELLED_SHARE, EmbedderOptions
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.crops import resized

USUAL = "no strategy, usual share"
NO_STRATEGY = "no strategy"
_IMBALANCE = 50
_SIDE_PX = 64
_BATCH_SIZE = 64
_FIRST_STEPS = 150
_STEPS = 80
_RATE = 0.002
_LABELLED_SHARE = 0.85


@dataclass(frozen=True)
class EmbedderRuns:
    """The shipped embedder has seen the photos that the cut removes, so runs start from one that has not."""

    @property
    def schedule(self) -> str:
        return f"{_SIDE_PX} px, {_FIRST_STEPS} shared steps of {_BATCH_SIZE}, then {_STEPS}, rate {_RATE}"

    def run(self, data: Path, scratch: Path, strategy: str, seed: int) -> dict[str, Any]:
        first = _first_model(data, scratch)
        options = replace(
            first,
            out=scratch / "embedder.onnx",
            start_from=first.out,
            steps=_STEPS,
            seed=seed + 1,
            strategy=None if strategy in (USUAL, NO_STRATEGY) else parse_strategy(strategy),
            labelled_share=USUAL_LABELLED_SHARE if strategy == USUAL else _LABELLED_SHARE,
        )
        network, _ = fit_embedder(options, read_real_crops(options, None, raise_error), raise_error)
        options.checkpoint.unlink()

        (known_ids, known), (query_ids, queries) = _read(first.catalogs[0]), _read(data / "grocerystore/query")
        known, queries = (unit(describe(network, crops, _SIDE_PX, "Testing").numpy()) for crops in (known, queries))
        names, sizes = np.unique(known_ids, return_counts=True)
        groups = [known[np.array(known_ids) == name] for name in names]
        whitening = Whitening.fit(groups, (), known.shape[1])
        scores = (queries - whitening.centre) @ whitening.directions(np.stack([group.mean(0) for group in groups])).T
        return summary(measure(names.tolist(), sizes, np.searchsorted(names, query_ids), scores.argmax(1)))


@cache
def _first_model(data: Path, scratch: Path) -> EmbedderOptions:
    shots = find_pack_shots(data / "grocerystore/gallery")
    labels = np.unique([shot.product_id for shot in shots], return_inverse=True)[1]
    for position in cut_to_imbalance(labels, _IMBALANCE, seed=0):
        (folder := scratch / "catalog" / shots[position].product_id).mkdir(parents=True, exist_ok=True)
        shutil.copy(shots[position].path, folder)
    options = EmbedderOptions(
        out=scratch / "first.onnx",
        backbone="mobilenetv3_large_100.ra_in1k",
        teacher="vit_small_patch14_dinov2.lvd142m",
        detector=SHIPPED_DETECTOR,
        catalogs=(scratch / "catalog",),
        side_px=_SIDE_PX,
        steps=_FIRST_STEPS,
        batch_size=_BATCH_SIZE,
        learning_rate=_RATE,
    )
    train_embedder(options, raise_error)
    return options


@cache
def _read(folder: Path) -> tuple[list[str], Array]:
    shots = find_pack_shots(folder)
    return [shot.product_id for shot in shots], np.stack([resized(shot.read(), _SIDE_PX, _SIDE_PX) for shot in shots])
