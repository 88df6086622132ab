"""Each shelf's planograms. They are dated, so a new one never rewrites the past."""

from dataclasses import dataclass

from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_ms, to_timestamp
from shelfsight.core.updates import read, read_all, update
from shelfsight.query.findings.reviews import Reviews
from shelfsight.query.results import Results
from shelfsight.records.catalog import Catalog
from shelfsight.records.planogram_files import match_products, read_planogram
from shelfsight.v1.layout_pb2 import STANDING_EMPTY, PlannedPosition, Planogram, PlanogramHistory
from shelfsight.v1.shelf_pb2 import QUALITY_OK


@dataclass(frozen=True)
class Planned:
    """`unmatched` holds the products that the catalogue lacks."""

    planogram: Planogram
    unmatched: list[str]


class Planning:
    """Unless `since_ms` is given, a change applies from the shelf's next frame on."""

    def __init__(self, blobs: Blobs, catalog: Catalog, reviews: Reviews, results: Results) -> None:
        self._blobs = blobs
        self._catalog = catalog
        self._reviews = reviews
        self._results = results

    def at(self, shelf: str, at_ms: int) -> Planogram:
        """With no rows if there was none."""
        begun = (
            one for one in read(self._blobs, _key(shelf), PlanogramHistory).planograms if to_ms(one.since) <= at_ms
        )
        return max(begun, key=lambda one: (to_ms(one.since), one.version), default=Planogram(shelf=shelf))

    def current(self, shelf: str) -> Planogram:
        return self.at(shelf, self.next_frame_ms(shelf))

    def all(self, company: str) -> list[Planogram]:
        return [one for shelf in read_all(self._blobs, _key(company), PlanogramHistory) for one in shelf.planograms]

    def next_frame_ms(self, shelf: str) -> int:
        """By the camera's own clock, which may differ from this one."""
        review = self._reviews.find(shelf)
        return to_ms(review.captured_at) + 1 if review.frame_id else 0

    def import_file(self, shelf: str, data: bytes, file_name: str, author: str, since_ms: int | None = None) -> Planned:
        planogram = read_planogram(data, file_name)
        products = self._catalog.all(Address.parse(shelf).company)
        unmatched = match_products(planogram, ((product.product_id, product.name) for product in products))
        return Planned(self._add(shelf, planogram, author, since_ms), unmatched)

    def use_frame(self, shelf: str, frame_id: str, author: str, since_ms: int | None = None) -> Planned:
        """By default, the latest good frame. A gap is planned for its product, and unknown packs are left out."""
        review = self._reviews.get(shelf)
        if not (frame_id := frame_id or review.layout.frame_id):
            raise InputError(shelf, "no good frame has shown this shelf")
        result = self._results.get(review.camera, frame_id)
        if result.frame.quality != QUALITY_OK:
            raise InputError(frame_id, "this frame does not show the shelf clearly; choose another")
        planogram, find = Planogram(source=frame_id), self._catalog.lookup(Address.parse(shelf).company)
        for row in (row for layout in result.layouts if layout.shelf == shelf for row in layout.rows):
            positions = [
                PlannedPosition(product_id=product_id, name=find(product_id).name, level=one.level)
                for one in row.positions
                if (product_id := one.expected_product_id if one.standing == STANDING_EMPTY else one.product_id)
            ]
            if positions:
                planogram.rows.add(positions=positions)
        if not planogram.rows:
            raise InputError(frame_id, "no product has a name in this frame; label it, and use the next")
        return Planned(self._add(shelf, planogram, author, since_ms), [])

    def remove(self, shelf: str, author: str, since_ms: int | None = None) -> Planned:
        if not self.at(shelf, self.next_frame_ms(shelf) if since_ms is None else since_ms).rows:
            raise InputError(shelf, "it has no planogram")
        return Planned(self._add(shelf, Planogram(), author, since_ms), [])

    def _add(self, shelf: str, planogram: Planogram, author: str, since_ms: int | None) -> Planogram:
        planogram.shelf, planogram.author = shelf, author
        planogram.since.CopyFrom(to_timestamp(self.next_frame_ms(shelf) if since_ms is None else since_ms))

        def add(history: PlanogramHistory) -> None:
            last = history.planograms[-1:]
            if not (last and (last[0].since, last[0].rows) == (planogram.since, planogram.rows)):
                planogram.version = len(history.planograms) + 1
                history.planograms.append(planogram)

        return update(self._blobs, _key(shelf), PlanogramHistory, add).planograms[-1]


def _key(shelf: str) -> str:
    return f"planograms/{shelf}"
