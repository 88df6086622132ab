"""What one process remembers of a company between frames. A label makes it forget only what that has touched."""

import sys
import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.ports import Examples, Kind, VectorIndex
from shelfsight.core.vector_table import ByteProduct, VectorTable
from shelfsight.core.yardstick import Yardstick
from shelfsight.search.appearances import is_lone
from shelfsight.search.examples import by_product
from shelfsight.search.fitting import Fit, Fitter
from shelfsight.search.revisions import changes_since
from shelfsight.v1.state_pb2 import SpaceRevision

_NEAREST_MEANS, _NEAREST_CROPS = 30, 10
_ALL = 2**31


class WorkingCopy:
    """It holds all the appearance means, as scoring needs them anyway. Stores' crops stay in the index."""

    def __init__(self, index: VectorIndex, company: str, fitter: Fitter, byte_product: ByteProduct | None) -> None:
        self._index = index
        self._company = company
        self._fitter = fitter
        self._byte_product = byte_product
        self._lock = threading.Lock()
        self._revision: str | None = None
        self._means: dict[str, Array] = {}
        self._table = VectorTable.of([], [], np.zeros((0, 0)))
        self._lone_products: set[str] = set()
        self._last_voters: dict[str, dict[str, dict[int, list[str]]]] = {}

    def catch_up(self, read_log: Callable[[], SpaceRevision]) -> None:
        with self._lock:
            # Inside the lock, or a thread could bring an older log than the one before it.
            if (log := read_log()).revision != self._revision:
                self._forget_changed(log)
                self._revision = log.revision

    def fit(self) -> Fit:
        with self._lock:
            return self._fitter.fit_for(self._revision or "")

    def refit_if_due(self) -> None:
        with self._lock:
            self._fitter.refit_if_due(self._revision or "")

    def measure(self, fit: Fit, store: str, camera: str, vectors: Vectors, also: Collection[str]) -> Yardstick:
        with ThreadPoolExecutor(1) as meanwhile:
            shortlists = meanwhile.submit(self._table.nearest, vectors, _NEAREST_MEANS, self._byte_product)
            voters = self._voters(store, camera, vectors)
        wanted = set(also).union(*shortlists.result(), *voters)
        with self._lock:
            wanted &= self._means.keys()
            if missing := sorted(wanted - fit.directions.keys()):
                owners = [name for name in missing for _ in range(len(self._means[name]))]
                whitened = fit.whitening.directions(np.concatenate([self._means[name] for name in missing]))
                fit.directions.update(by_product(Examples(owners, whitened)))
            directions, lone = {name: fit.directions[name] for name in wanted}, self._lone_products & wanted
        yardstick = fit.whitening.yardstick(directions, fit.whitening.lengths(vectors))
        # A label that lands during the search can lengthen the later lists.
        fewest = min(map(len, voters), default=0)
        return replace(yardstick, voters=[names[:fewest] for names in voters], lone_products=frozenset(lone))

    def _voters(self, store: str, camera: str, vectors: Vectors) -> list[list[str]]:
        """A facing that has not changed brings the vector that it had in the last frame, and gets the same answer."""
        cameras, keys = self._last_voters.setdefault(store, {}), [hash(vector.tobytes()) for vector in vectors]
        known = cameras.get(camera, {})
        if new := [row for row, key in enumerate(keys) if key not in known]:
            found = self._index.nearest(self._company, Kind.CROP, store, vectors[new], _NEAREST_CROPS)
            known = known | {keys[row]: list(map(sys.intern, names)) for row, names in zip(new, found, strict=True)}
        if camera:
            cameras[camera] = {key: known[key] for key in keys}
        return [known[key] for key in keys]

    def _forget_changed(self, log: SpaceRevision) -> None:
        if (changes := changes_since(log, self._revision)) is None:
            touched, stores = set(self._means), set(self._last_voters)
            found = self._index.newest(self._company, Kind.MEAN, _ALL)
        else:
            touched = {name for change in changes for name in change.product_ids}
            stores = {store for change in changes for store in change.stores}
            found = self._index.newest(self._company, Kind.MEAN, _ALL, sorted(touched))
        for store in stores:
            self._last_voters.pop(store, None)
        for name in touched:
            self._means.pop(name, None)
        self._fitter.forget(touched)
        self._means |= (means := by_product(found))
        self._lone_products = self._lone_products - touched | {name for name, own in means.items() if is_lone(own)}
        self._table = self._table.replaced(touched, VectorTable.of(found.product_ids, found.product_ids, found.vectors))
