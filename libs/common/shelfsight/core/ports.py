"""What the stages need from the outside. Adapters implement these, and one contract suite tests each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from shelfsight.core.arrays import Array, Vectors


@dataclass(frozen=True)
class TensorSpec:
    """`dtype` is a NumPy name. A dimension of None takes any size."""

    name: str
    dtype: str
    shape: tuple[int | None, ...]


class Inference(Protocol):
    """One loaded model: named arrays in, named arrays out."""

    @property
    def name(self) -> str:
        """What to call the model in a message."""

    @property
    def inputs(self) -> Sequence[TensorSpec]: ...

    @property
    def outputs(self) -> Sequence[TensorSpec]: ...

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Must return every output, and be safe to call from several threads."""


@dataclass(frozen=True)
class Neighbours:
    """For each query, the nearest stored crops, best first: their cosines, and the products they show."""

    scores: Array
    product_ids: Array


class VectorIndex(Protocol):
    """Labelled crops as raw vectors. A company must never see another's."""

    def add(self, company: str, product_ids: Sequence[str], vectors: Vectors) -> None: ...

    def nearest_products(self, company: str, queries: Vectors, limit: int) -> Neighbours:
        """Must give the best crop of each of `limit` different products, or of all if there are fewer."""
