"""Each company's products and their pack shots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from uuid import uuid4

from shelfsight.core.errors import InputError, NotFoundError, OutageError
from shelfsight.core.names import digest
from shelfsight.core.ports import Blobs
from shelfsight.core.products import product_key
from shelfsight.core.times import Clock
from shelfsight.core.updates import read
from shelfsight.records.revisions import revise
from shelfsight.runtime.inbox import Inbox
from shelfsight.v1.events_pb2 import Event, ProductUpdate
from shelfsight.v1.records_pb2 import CatalogProduct

_DETAILS = ("name", "brand", "category")
_THREADS = 16


class Catalog:
    def __init__(self, blobs: Blobs, inbox: Inbox, clock: Clock) -> None:
        self._blobs = blobs
        self._inbox = inbox
        self._clock = clock
        self._lookups: dict[str, tuple[bytes, Callable[[str], CatalogProduct]]] = {}

    def find(self, company: str, product_id: str) -> CatalogProduct:
        """With a revision of 0 if there is none."""
        return read(self._blobs, _key(company, product_id), CatalogProduct)

    def get(self, company: str, product_id: str) -> CatalogProduct:
        product = self.find(company, product_id)
        if not product.revision:
            raise NotFoundError(product_id, f"not in the catalogue of {company}")
        return product

    def stamp(self, company: str) -> bytes:
        """It changes whenever the company's catalogue does."""
        stored = self._blobs.get(f"catalog-stamps/{company}")
        return stored.value if stored else b""

    def lookup(self, company: str) -> Callable[[str], CatalogProduct]:
        """`find`, remembered until the catalogue changes. Do not edit what it returns."""
        stamp, known = self.stamp(company), self._lookups.get(company)
        if known is None or known[0] != stamp:
            known = self._lookups[company] = stamp, cache(partial(self.find, company))
        return known[1]

    def all(self, company: str) -> list[CatalogProduct]:
        with ThreadPoolExecutor(_THREADS) as readers:
            products = readers.map(
                partial(read, self._blobs, kind=CatalogProduct), self._blobs.keys(f"catalog/{company}")
            )
            return sorted(products, key=lambda one: one.product_id)

    def companies(self) -> list[str]:
        return sorted({key.split("/")[1] for key in self._blobs.keys("catalog")})

    def revise(self, company: str, product_id: str, change: Callable[[CatalogProduct], object]) -> CatalogProduct:
        """Adds the product if it is new."""
        product, has_changed = self._revise(company, product_id, change)
        if has_changed:
            self._restamp(company)
        return product

    def import_details(self, company: str, products: Sequence[CatalogProduct]) -> int:
        """A detail that is empty stays as it was. Returns how many products were added or changed."""

        def store(given: CatalogProduct) -> bool:
            details = CatalogProduct(**{field: getattr(given, field) for field in _DETAILS})
            product, has_changed = self._revise(company, given.product_id, lambda product: product.MergeFrom(details))
            if has_changed and product.pack_shot_keys:
                self.announce(company, product.product_id)
            return has_changed

        try:
            with ExitStack() as stack:
                stack.callback(self._restamp, company)
                return sum(stack.enter_context(ThreadPoolExecutor(_THREADS)).map(store, products))
        except OutageError as error:
            raise OutageError(f"{error}; the file may be only partly stored, so import it again") from error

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
        return counts_as(partial(self.find, company), product_id)

    def merge_chain(self, company: str, product_id: str) -> Iterator[CatalogProduct]:
        return _merge_chain(partial(self.find, company), product_id)

    def _revise(
        self, company: str, product_id: str, change: Callable[[CatalogProduct], object]
    ) -> tuple[CatalogProduct, bool]:
        earlier = []

        def named(product: CatalogProduct) -> None:
            earlier.append(product.revision)
            product.product_id = product.product_id or product_id
            change(product)

        product = revise(self._blobs, self._clock, _key(company, product_id), CatalogProduct, named)
        return product, product.revision != earlier[-1]

    def _restamp(self, company: str) -> None:
        self._blobs.put(f"catalog-stamps/{company}", uuid4().hex.encode())


def counts_as(find: Callable[[str], CatalogProduct], product_id: str) -> str:
    """Empty for a product that is delisted, or merged into one that is. One outside the catalogue is itself."""
    chain = list(_merge_chain(find, product_id))
    return "" if not chain or any(product.delisted for product in chain) else chain[-1].product_id or product_id


def _merge_chain(find: Callable[[str], CatalogProduct], product_id: str) -> Iterator[CatalogProduct]:
    """The product, what it was merged into, and so on."""
    met = set()
    while product_id and product_id not in met:
        met.add(product_id)
        product = find(product_id)
        yield product
        product_id = product.merged_into


def _key(company: str, product_id: str) -> str:
    return f"catalog/{company}/{digest(product_key(product_id))}"
