"""All the records of one installation, and the changes that touch more than one kind."""

from shelfsight.core.errors import InputError
from shelfsight.core.formats import RECORDS
from shelfsight.core.ports import Blobs
from shelfsight.core.times import Clock
from shelfsight.records.bundles import ModelStore
from shelfsight.records.catalog import Catalog
from shelfsight.records.frames import Frames
from shelfsight.records.labellings import Labellings
from shelfsight.records.stores import Stores
from shelfsight.runtime.dead_letters import DeadLetters
from shelfsight.runtime.inbox import Inbox
from shelfsight.v1.records_pb2 import CatalogProduct

FORMAT_KEY = "format"
BEING_RESTORED = b"being restored"


class Library:
    def __init__(self, blobs: Blobs, clock: Clock) -> None:
        check_format(blobs)
        self.inbox = Inbox(blobs)
        self.dead_letters = DeadLetters(blobs, self.inbox, clock)
        self.models = ModelStore(blobs, clock)
        self.stores = Stores(blobs, clock)
        self.frames = Frames(blobs, self.stores, clock)
        self.catalog = Catalog(blobs, self.inbox, clock)
        self.labellings = Labellings(blobs, self.catalog, self.inbox, clock)

    def delist(self, company: str, product_id: str) -> None:
        self._set_standing(company, product_id, delisted=True, merged_into="")

    def restore(self, company: str, product_id: str) -> None:
        """Undoes a delisting or a merge."""
        self._set_standing(company, product_id, delisted=False, merged_into="")

    def merge(self, company: str, product_id: str, into: str) -> None:
        """`into` is added if it is new, which renames the product."""
        own = self.catalog.get(company, product_id).product_id
        if any(product.product_id == own for product in self.catalog.merge_chain(company, into)):
            raise InputError(into, f"is {own}, or has been merged into it")
        self._set_standing(company, own, delisted=False, merged_into=self.catalog.spellings(company, [into])[into])

    def _set_standing(self, company: str, product_id: str, *, delisted: bool, merged_into: str) -> None:
        def change(product: CatalogProduct) -> None:
            product.delisted, product.merged_into = delisted, merged_into

        affected = [self.catalog.get(company, product_id).product_id]
        self.catalog.revise(company, product_id, change)
        merged = [product for product in self.catalog.all(company) if product.merged_into]
        for target in affected:
            affected += [
                one.product_id for one in merged if one.merged_into == target and one.product_id not in affected
            ]
            self.catalog.announce(company, target)
        self.labellings.reconsider(company, set(affected))


def check_format(blobs: Blobs) -> None:
    stored = blobs.get(FORMAT_KEY)
    if stored is None:
        blobs.swap(FORMAT_KEY, RECORDS.stamp, None)
    elif stored.value == BEING_RESTORED:
        raise InputError(RECORDS.name, "only partly restored; run `shelfsight restore` again")
    else:
        RECORDS.check(stored.value)
