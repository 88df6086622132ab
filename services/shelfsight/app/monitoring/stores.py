"""Each store at a glance."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from shelfsight.app.monitoring.frames import start_counts
from shelfsight.app.system import System
from shelfsight.core.names import Address
from shelfsight.query.findings.cameras import CAMERA_KINDS
from shelfsight.v1.findings_pb2 import FindingKind

_KINDS = {number: name.removeprefix("FINDING_KIND_").lower() for name, number in FindingKind.items() if number}
_HEALTHS = {0: "ok"} | {kind: _KINDS[kind].removeprefix("camera_") for kind in CAMERA_KINDS}


def measure_stores(system: System) -> list[Counter[tuple[str, ...]]]:
    """Products, open findings, cameras and the review backlog. Every store has every series, if only as 0."""
    products, findings, cameras, backlog = counts = [Counter[tuple[str, ...]]() for _ in range(4)]
    query = system.query
    for company in query.reviews.companies():
        start_counts(company)
        doubts_in, troubles = system.review.doubt_counter(company), dict[tuple[str, str], int]()
        for shelf in takewhile(lambda _: not system.stopping.is_set(), query.reviews.overviews(company)):
            store, kinds = Address.parse(shelf.shelf).store, [finding.kind for finding in shelf.findings]
            products[company, store, "present"] += shelf.present_products
            products[company, store, "missing"] += shelf.expected_products - shelf.present_products
            findings.update({(company, store, name): kinds.count(kind) for kind, name in _KINDS.items()})
            backlog[company, store] += doubts_in(query.shelves.state(shelf.shelf))
            troubles[store, shelf.camera] = _most_urgent([*kinds, troubles.get((store, shelf.camera), 0)])
        for (store, _), trouble in troubles.items():
            cameras.update({(company, store, name): int(kind == trouble) for kind, name in _HEALTHS.items()})
    return counts


def _most_urgent(kinds: Iterable[int]) -> int:
    """Of a camera's troubles, or 0."""
    return min((kind for kind in kinds if kind in CAMERA_KINDS), default=0)
