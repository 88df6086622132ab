"""The figures of `shelfsight evaluate`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from shelfsight.core.arrays import Array
from shelfsight.core.products import product_key
from shelfsight.learning.calibration import Band, bands_of, calibration_error
from shelfsight.learning.judging import COPY, Judged, accuracy

_MOST_PAIRS = 12
_CROPS_OF_EACH = 4

Crop = tuple[Path, Array]


@dataclass(frozen=True)
class ProductRow:
    product_id: str
    labels: int
    right: int
    wrong: int
    unknown: int
    missed: int


@dataclass(frozen=True)
class Confusion:
    """`mistaken` are crops labelled as the one and named as the other. `examples` are labelled as the other."""

    labelled: str
    named: str
    count: int
    mistaken: list[Crop]
    examples: list[Crop]


@dataclass(frozen=True)
class Evaluation:
    """`products` is worst first. `ladder_with_history` is over the frames whose camera had been labelled before."""

    frames: int
    labels: int
    ladder: dict[str, float]
    labels_with_history: int
    ladder_with_history: dict[str, float]
    products: list[ProductRow]
    confusions: list[Confusion]
    calibration: list[Band]
    calibration_error: float

    def as_json(self) -> dict[str, Any]:
        pairs = [{"labelled": one.labelled, "named": one.named, "count": one.count} for one in self.confusions]
        return asdict(self) | {"confusions": pairs}


def evaluate(judged: Sequence[Judged]) -> Evaluation:
    rungs, with_history = list(judged[0].said), [one for one in judged if one.basis]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    crops: dict[str, list[Crop]] = defaultdict(list)
    mistakes: dict[tuple[str, str], list[Crop]] = defaultdict(list)
    for one in judged:
        for box, name, said, right in zip(*one.truth, one.said[rungs[-1]], one.right(rungs[-1]), strict=True):
            counts[name]["right" if right else "wrong" if said else "missed" if said is None else "unknown"] += 1
            crops[product_key(name)].append((one.path, box))
            if said and not right:
                mistakes[name, said].append((one.path, box))
    products = [
        ProductRow(name, own.total(), own["right"], own["wrong"], own["unknown"], own["missed"])
        for name, own in counts.items()
    ]
    beliefs = [belief for one in judged for belief in one.beliefs]
    return Evaluation(
        frames=len(judged),
        labels=sum(len(one.truth[1]) for one in judged),
        ladder={rung: accuracy(judged, rung) for rung in rungs if rung != COPY},
        labels_with_history=sum(len(one.truth[1]) for one in with_history),
        ladder_with_history={rung: accuracy(with_history, rung) for rung in rungs if with_history},
        products=sorted(products, key=lambda row: (row.right / row.labels, -row.labels, row.product_id)),
        confusions=[
            Confusion(name, said, len(own), own[:_CROPS_OF_EACH], crops[product_key(said)][-_CROPS_OF_EACH:])
            for (name, said), own in sorted(mistakes.items(), key=lambda pair: -len(pair[1]))[:_MOST_PAIRS]
        ],
        calibration=bands_of(beliefs),
        calibration_error=calibration_error(beliefs),
    )
