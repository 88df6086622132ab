"""Each company's products and their pack shots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs
from shelfsight.core.products import product_key
from shelfsight.core.times import Clock
from shelfsight.core.updates import read, read_all
from shelfsight.records.revisions import revise
from shelfsight.runtime.inbox import Inbox
from shelfsight.v1.events_pb2 import Event, ProductUpdate
from shelfsight.v1.records_pb2 import CatalogProduct


class Catalog:
    def __init__(self, blobs: Blobs, inbox: Inbox, clock: Clock) -> None:
        self._blobs = blobs
        self._inbox = inbox
        self._clock = clock

    def find(self, company: str, product_id: str) -> CatalogProduct:
        """With a revision of 0 if there is none."""
        return read(self._blobs, _key(company, product_id), CatalogProduct)

    def get(self, company: str, product_id: str) -> CatalogProduct:
        product = self.find(company, product_id)
        if not product.revision:
            raise NotFoundError(product_id, f"not in the catalogue of {company}")
        return product

    def all(self, company: str) -> list[CatalogProduct]:
        return sorted(read_all(self._blobs, f"catalog/{company}", CatalogProduct), key=lambda one: one.product_id)

    def companies(self) -> list[str]:
        return sorted({key.split("/")[1] for key in self._blobs.keys("catalog")})

    def revise(self, company: str, product_id: str, change: Callable[[CatalogProduct], object]) -> CatalogProduct:
        """Adds the product if it is new."""

        def named(product: CatalogProduct) -> None:
            product.product_id = product.product_id or product_id
            change(product)

        return revise(self._blobs, self._clock, _key(company, product_id), CatalogProduct, named)

    def spellings(self, company: str, product_ids: Iterable[str]) -> dict[str, str]:
        """How the catalogue spells each. One that it lacks is added."""
        return {one: self.revise(company, one, lambda _: None).product_id for one in dict.fromkeys(product_ids)}

    def set_details(self, company: str, product_id: str, details: Mapping[str, str]) -> None:
        def change(product: CatalogProduct) -> None:
            for field, text in details.items():
                setattr(product, field, text)

        self.revise(company, product_id, change)
        # The new revision outranks any update that is still under way, so one must follow it.
        self.announce(company, product_id)

    def add_pack_shots(self, company: str, product_id: str, photos: Sequence[bytes]) -> CatalogProduct:
        keys = {f"pack-shots/{company}/{digest(photo)}": photo for photo in photos}
        for key, photo in keys.items():
            self._blobs.put(key, photo)

        def add(product: CatalogProduct) -> None:
            product.pack_shot_keys[:] = dict.fromkeys([*product.pack_shot_keys, *keys])

        product = self.revise(company, product_id, add)
        self.announce(company, product_id)
        return product

    def remove_pack_shot(self, company: str, product_id: str, name: str) -> None:
        key = f"pack-shots/{company}/{name}"
        if key not in self.get(company, product_id).pack_shot_keys:
            raise InputError(name, f"not a pack shot of {product_id}")
        self.revise(company, product_id, lambda product: product.pack_shot_keys.remove(key))
        self.announce(company, product_id)

    def announce(self, company: str, product_id: str) -> None:
        self._inbox.announce(
            Event(company=company, product=ProductUpdate(product=CatalogProduct(product_id=product_id)))
        )

    def update_for(self, company: str, product_id: str) -> ProductUpdate:
        return ProductUpdate(product=self.get(company, product_id), counts_as=self.counts_as(company, product_id))

    def counts_as(self, company: str, product_id: str) -> str:
        """Empty for a product that is delisted, or merged into one that is."""
        chain = list(self.merge_chain(company, product_id))
        return "" if any(product.delisted for product in chain) else chain[-1].product_id

    def merge_chain(self, company: str, product_id: str) -> Iterator[CatalogProduct]:
        """The product, what it was merged into, and so on."""
        met = set()
        while product_id and product_id not in met:
            met.add(product_id)
            product = self.find(company, product_id)
            yield product
            product_id = product.merged_into


def _key(company: str, product_id: str) -> str:
    return f"catalog/{company}/{digest(product_key(product_id))}"
