"""What was found in one photo. Boxes are left, top, right and bottom, in pixels of the upright photo."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, TypeAlias

Box: TypeAlias = tuple[int, int, int, int]


@dataclass(frozen=True)
class Candidate:
    """`score` is a cosine: 1 for a perfect match."""

    product_id: str
    score: float


@dataclass(frozen=True)
class Product:
    """One facing. `score` is the detector's belief in the box, and `confidence` is in the first candidate.

    `product_id` is None when the product is unknown. `candidates` is best first, even then.
    """

    box: Box
    score: float
    product_id: str | None
    confidence: float
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class Recognition:
    width: int
    height: int
    products: tuple[Product, ...]
    gaps: tuple[Box, ...]
    obstructions: tuple[Box, ...]

    def facings(self) -> Counter[str | None]:
        """How many of each product show. Unknown ones count under None."""
        return Counter(product.product_id for product in self.products)

    def as_json(self) -> dict[str, Any]:
        products = [
            vars(product) | {"box": list(product.box), "candidates": [dict(vars(one)) for one in product.candidates]}
            for product in self.products
        ]
        return {
            "width": self.width,
            "height": self.height,
            "products": products,
            "gaps": [{"box": list(box)} for box in self.gaps],
            "obstructions": [{"box": list(box)} for box in self.obstructions],
        }
