"""A company's examples of its products, and how to search them."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.names import digest
from shelfsight.core.ports import Batch, Examples, Kind, State, VectorIndex
from shelfsight.core.updates import read, update
from shelfsight.core.yardstick import Yardstick
from shelfsight.search.appearances import MOST_APPEARANCES, appearance_means, is_lone
from shelfsight.search.screen import Screen
from shelfsight.search.whitening import Whitening
from shelfsight.v1.state_pb2 import SpaceRevision

NO_PRODUCT = ""
_NEAREST_MEANS, _NEAREST_CROPS = 30, 10
_EXAMPLES_OF_A_PRODUCT = 1024
_SAMPLE_FITTED = {Kind.CROP: 8192, Kind.PACK_SHOT: 4096, Kind.LOOK: 400, Kind.BYSTANDER: 4096}


@dataclass
class _Fitted:
    revision: str
    whitening: Whitening
    screen: Screen
    directions: dict[str, Array] = field(default_factory=dict)
    lone_products: set[str] = field(default_factory=set)


class SearchSpace:
    """Each product's appearance means are kept in the index too, where they are its company-wide examples."""

    def __init__(self, index: VectorIndex, state: State, embedder_id: str) -> None:
        self._index = index
        self._state = state
        self._folder = f"spaces/{embedder_id}"
        self._fitted: dict[str, _Fitted] = {}
        self._fitting = threading.Lock()

    def replace(self, company: str, batches: Sequence[Batch]) -> list[str]:
        """Returns the products that it leaves with no example."""
        key, job = f"{self._folder}/{company}", digest(*(batch.source for batch in batches))
        touched = {name for batch in batches for name in batch.product_ids}
        touched.update(*(self._index.products_in(company, batch.kind, batch.source) for batch in batches))
        touched.discard(NO_PRODUCT)

        def begin(revision: SpaceRevision) -> None:
            # After a crash part-way, the index no longer says which products the old batch had.
            touched.update(revision.unfinished[job].product_ids)
            revision.unfinished[job].product_ids[:] = sorted(touched)

        update(self._state, key, SpaceRevision, begin)
        self._index.replace(company, batches)
        means: list[Batch] = []

        def finish(revision: SpaceRevision) -> None:
            # Inside the update, so that it is done again if another replica changed these products meanwhile.
            means[:] = [self._means_of(company, product_id) for product_id in sorted(touched)]
            self._index.replace(company, means)
            revision.unfinished.pop(job, None)
            revision.revision = uuid4().hex

        update(self._state, key, SpaceRevision, finish)
        return [batch.source for batch in means if not batch.product_ids]

    def measure(self, company: str, store: str, vectors: Vectors, also: Collection[str] = ()) -> Yardstick:
        """A yardstick for the products that any of these crops may show, and for those in `also`."""
        shortlists = self._index.nearest(company, Kind.MEAN, "", vectors, _NEAREST_MEANS)
        voters = self._index.nearest(company, Kind.CROP, store, vectors, _NEAREST_CROPS)
        wanted = set(also).union(*shortlists, *voters)
        with self._fitting:
            fitted = self._fit(company, vectors.shape[1])
            if missing := sorted(wanted - fitted.directions.keys()):
                means = self._index.newest(company, Kind.MEAN, MOST_APPEARANCES * len(missing), missing)
                if means.product_ids:
                    whitened = Examples(means.product_ids, fitted.whitening.directions(means.vectors))
                    fitted.directions |= _by_product(whitened)
                    fitted.lone_products |= {name for name, own in _by_product(means).items() if is_lone(own)}
        directions = {name: fitted.directions[name] for name in wanted if name in fitted.directions}
        yardstick = fitted.whitening.yardstick(directions, fitted.whitening.lengths(vectors))
        # A label that lands during the search can lengthen the later lists.
        fewest = min(map(len, voters), default=0)
        lone = frozenset(fitted.lone_products & wanted)
        yardstick = replace(yardstick, voters=[names[:fewest] for names in voters], lone_products=lone)
        return fitted.screen.applied(yardstick, vectors)

    def examples(self, company: str, limit: int, product_ids: Sequence[str] | None = None) -> tuple[Examples, int]:
        """The newest labelled crops, followed by pack shots; and how many are crops."""
        crops, shots = (self._index.newest(company, kind, limit, product_ids) for kind in (Kind.CROP, Kind.PACK_SHOT))
        return _joined([crops, shots]), len(crops.product_ids)

    def whitening(self, company: str, dimensions: int) -> Whitening:
        with self._fitting:
            return self._fit(company, dimensions).whitening

    def _means_of(self, company: str, product_id: str) -> Batch:
        kinds = Kind.PACK_SHOT, Kind.CROP
        examples = _joined([self._index.newest(company, kind, _EXAMPLES_OF_A_PRODUCT, [product_id]) for kind in kinds])
        means = appearance_means(examples.vectors)
        return Batch(Kind.MEAN, product_id, [product_id] * len(means), means)

    def _fit(self, company: str, dimensions: int) -> _Fitted:
        revision = read(self._state, f"{self._folder}/{company}", SpaceRevision).revision
        if company not in self._fitted or self._fitted[company].revision != revision:
            crops, shots, looks, others = (self._index.newest(company, *sample) for sample in _SAMPLE_FITTED.items())
            known = _joined([shots, crops])
            whitening = Whitening.fit(list(_by_product(known).values()), list(_by_product(looks).values()), dimensions)
            self._fitted[company] = _Fitted(revision, whitening, Screen.fit(known, others.vectors, whitening))
        return self._fitted[company]


def _joined(parts: Sequence[Examples]) -> Examples:
    filled = [part for part in parts if part.product_ids] or parts
    names = [name for one in filled for name in one.product_ids]
    origins = [origin for one in filled for origin in one.origins]
    return Examples(names, np.concatenate([one.vectors for one in filled]), origins)


def _by_product(examples: Examples) -> dict[str, Array]:
    rows: dict[str, list[int]] = {}
    for row, product_id in enumerate(examples.product_ids):
        rows.setdefault(product_id, []).append(row)
    return {product_id: examples.vectors[own] for product_id, own in rows.items()}
