"""A company's examples of its products, and how to search them."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.names import digest
from shelfsight.core.naming import Naming, name_by
from shelfsight.core.ports import Batch, Examples, Kind, State, VectorIndex
from shelfsight.core.updates import read, update
from shelfsight.core.vector_table import ByteProduct
from shelfsight.core.yardstick import Yardstick
from shelfsight.search.appearances import appearance_means
from shelfsight.search.examples import joined
from shelfsight.search.fitting import Fitter
from shelfsight.search.revisions import note_change
from shelfsight.search.whitening import Whitening
from shelfsight.search.working_copy import WorkingCopy
from shelfsight.v1.state_pb2 import SpaceRevision

NO_PRODUCT = ""
_EXAMPLES_OF_A_PRODUCT = 1024


@dataclass(frozen=True)
class Found:
    """The yardstick covers every product that any of the crops may show."""

    scores: Array
    yardstick: Yardstick

    @property
    def namings(self) -> list[Naming]:
        return name_by(self.scores, self.yardstick)


class SearchSpace:
    """Each product's appearance means are kept in the index too, where they are its company-wide examples.

    Given a `background`, a large company's whitening is fitted again there, and follows its labels a little later.
    A `byte_product` speeds up the search of a large catalogue.
    """

    def __init__(
        self,
        index: VectorIndex,
        state: State,
        embedder_id: str,
        background: Executor | None = None,
        byte_product: ByteProduct | None = None,
    ) -> None:
        self._index = index
        self._state = state
        self._folder = f"spaces/{embedder_id}"
        self._background = background
        self._byte_product = byte_product
        self._copies: dict[str, WorkingCopy] = {}

    def replace(self, company: str, batches: Sequence[Batch]) -> list[str]:
        """Returns the products that it leaves with no example. A batch must be of the same store as before."""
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
            note_change(revision, touched, {batch.store for batch in batches})

        update(self._state, key, SpaceRevision, finish)
        if company in self._copies and any(batch.kind == Kind.CROP for batch in batches):
            # So that the next frame need not. Pack shots come in thousands, and are better caught up with at once.
            self._catch_up(company)
        return [batch.source for batch in means if not batch.product_ids]

    def search(self, company: str, store: str, vectors: Vectors, also: Collection[str] = (), camera: str = "") -> Found:
        """The products in `also` are scored too. A camera's frames cost less if it is named."""
        copy = self._copy_of(company, vectors.shape[1])
        fit = copy.fit()
        yardstick = copy.measure(fit, store, camera, vectors, also)
        scores = yardstick.scores(vectors)
        yardstick = fit.screen.applied(yardstick, vectors, scores)
        copy.refit_if_due()
        return Found(scores, yardstick)

    def examples(self, company: str, limit: int, product_ids: Sequence[str] | None = None) -> tuple[Examples, int]:
        """The newest labelled crops, followed by pack shots; and how many are crops."""
        crops, shots = (self._index.newest(company, kind, limit, product_ids) for kind in (Kind.CROP, Kind.PACK_SHOT))
        return joined([crops, shots]), len(crops.product_ids)

    def whitening(self, company: str, dimensions: int) -> Whitening:
        return self._copy_of(company, dimensions).fit().whitening

    def _means_of(self, company: str, product_id: str) -> Batch:
        kinds = Kind.PACK_SHOT, Kind.CROP
        examples = joined([self._index.newest(company, kind, _EXAMPLES_OF_A_PRODUCT, [product_id]) for kind in kinds])
        means = appearance_means(examples.vectors)
        return Batch(Kind.MEAN, product_id, [product_id] * len(means), means)

    def _copy_of(self, company: str, dimensions: int) -> WorkingCopy:
        if company not in self._copies:
            fitter = Fitter(self._index, company, dimensions, self._background)
            self._copies.setdefault(company, WorkingCopy(self._index, company, fitter, self._byte_product))
        self._catch_up(company)
        return self._copies[company]

    def _catch_up(self, company: str) -> None:
        self._copies[company].catch_up(lambda: read(self._state, f"{self._folder}/{company}", SpaceRevision))
