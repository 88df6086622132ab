"""A labelled crop of each product, which pictures those that have no pack shot."""

import threading
from dataclasses import dataclass

from shelfsight.core.grants import Scope
from shelfsight.core.recognition import Box
from shelfsight.core.times import MINUTE_MS, Clock
from shelfsight.records.labellings import Labellings
from shelfsight.v1.records_pb2 import Labelling
from shelfsight.web.shapes import corners

_FRESH_MS = 10 * MINUTE_MS


@dataclass(frozen=True)
class Example:
    labelling_id: str
    box: Box


class Examples:
    """Reading every labelling is slow, so it is done seldom, and the page's own are noted as they are saved."""

    def __init__(self, labellings: Labellings, clock: Clock) -> None:
        self._labellings = labellings
        self._clock = clock
        self._by_company: dict[str, dict[tuple[str, str], Example]] = {}
        self._read_ms: dict[str, int] = {}
        self._lock = threading.Lock()

    def of(self, scope: Scope, product_id: str) -> Example | None:
        company = scope.company
        with self._lock:
            if self._clock() - self._read_ms.get(company, 0) > _FRESH_MS:
                self._by_company[company] = {}
                for labelling in self._labellings.all(company):
                    self._by_company[company] |= _examples_in(labelling)
                self._read_ms[company] = self._clock()
            found = (self._by_company[company].get((store, product_id)) for store in scope.stores or [""])
            return next(filter(None, found), None)

    def note(self, labelling: Labelling) -> None:
        with self._lock:
            known, now = self._by_company.setdefault(labelling.company, {}), _examples_in(labelling)
            if any(one.labelling_id == labelling.id and key not in now for key, one in known.items()):
                self._read_ms[labelling.company] = 0
            known |= now


def _examples_in(labelling: Labelling) -> dict[tuple[str, str], Example]:
    """By store and product. The store "" stands for the whole company."""
    examples = {label.product_id: Example(labelling.id, corners(label.box)) for label in labelling.labels}
    stores = ["", *labelling.camera.split("/")[1:2]]
    return {(store, product_id): example for store in stores for product_id, example in examples.items()}
