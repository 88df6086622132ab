"""A company's whitening and screen, and when they are fitted again."""

import time
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

from shelfsight.core.arrays import Array
from shelfsight.core.ports import Kind, VectorIndex
from shelfsight.search.examples import by_product, joined
from shelfsight.search.screen import Screen
from shelfsight.search.whitening import Whitening

_SAMPLE = {Kind.CROP: 8192, Kind.PACK_SHOT: 4096, Kind.LOOK: 400, Kind.BYSTANDER: 4096}
_SETTLED_EXAMPLES = 2048
"""A fit to more takes longer than a frame, and one labelling hardly moves it. So it serves until the next is ready."""
_REST_PER_WORK = 30
"""However fast labels come, fitting in the background takes a thirtieth of the time at most."""


@dataclass(frozen=True)
class Fit:
    """`directions` remembers products' appearance means as this whitening has them."""

    revision: str
    whitening: Whitening
    screen: Screen
    examples: int
    rests_until: float
    directions: dict[str, Array] = field(default_factory=dict)


class Fitter:
    """For one thread at a time. With no `background`, every fit is up to date, and a frame waits for it."""

    def __init__(self, index: VectorIndex, company: str, dimensions: int, background: Executor | None) -> None:
        self._index = index
        self._company = company
        self._dimensions = dimensions
        self._background = background
        self._fit: Fit | None = None
        self._next: Future[Fit] | None = None

    def fit_for(self, revision: str) -> Fit:
        if (finished := self._next) and finished.done():
            self._next = None
            self._fit = finished.result()
        can_wait = self._background is not None and self._fit and self._fit.examples > _SETTLED_EXAMPLES
        if not self._fit or (self._fit.revision != revision and not can_wait):
            self._fit = self._fitted(revision)
        return self._fit

    def forget(self, product_ids: Iterable[str]) -> None:
        """Their means have changed."""
        if self._fit:
            for product_id in product_ids:
                self._fit.directions.pop(product_id, None)

    def refit_if_due(self, revision: str) -> None:
        is_due = self._fit and self._fit.revision != revision and time.monotonic() >= self._fit.rests_until
        if is_due and self._background is not None and not self._next:
            self._next = self._background.submit(self._fitted, revision)

    def _fitted(self, revision: str) -> Fit:
        began = time.monotonic()
        crops, shots, looks, others = (self._index.newest(self._company, *sample) for sample in _SAMPLE.items())
        known = joined([shots, crops])
        whitening = Whitening.fit(list(by_product(known).values()), list(by_product(looks).values()), self._dimensions)
        screen, ended = Screen.fit(known, others.vectors, whitening), time.monotonic()
        return Fit(revision, whitening, screen, len(known.product_ids), ended + _REST_PER_WORK * (ended - began))
