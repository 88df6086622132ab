"""What a caller may see and do. gRPC, the page and the Label Studio backend all ask this one class."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from shelfsight.core.errors import InputError, NotAllowedError
from shelfsight.core.names import DEFAULT_COMPANY, Address, clean_name

Item = TypeVar("Item")
Endpoint = TypeVar("Endpoint", bound=Callable[..., object])


class Role(StrEnum):
    UPLOAD = "upload"
    """Sends frames, and reads nothing: a camera on a shop floor is easily taken."""
    READ = "read"
    LABEL = "label"
    ADMIN = "admin"

    def covers(self, needed: "Role") -> bool:
        return self in (needed, Role.ADMIN) or (self, needed) == (Role.LABEL, Role.READ)


@dataclass(frozen=True)
class Need:
    """`every_store` is for what belongs to the whole company, such as its catalogue."""

    role: Role
    every_store: bool = False


def needs(role: Role, *, every_store: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Marks an RPC or a route."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["need"] = Need(role, every_store)
        return endpoint

    return mark


def need_of(endpoint: object) -> Need:
    """One that nobody has marked is closed to all but a whole company's admin."""
    return getattr(endpoint, "need", Need(Role.ADMIN, every_store=True))


@dataclass(frozen=True)
class Scope:
    """A company, or only some of its `stores`."""

    company: str
    stores: tuple[str, ...] = ()

    def gather(self, list_of: Callable[[str, str], Iterable[Item]]) -> Iterator[Item]:
        """`list_of` takes a company and a store, or "" for all. Lists that are in order of address stay so."""
        for store in sorted(self.stores, key=lambda store: f"{store}/") or [""]:
            yield from list_of(self.company, store)

    def holds(self, address: str) -> bool:
        """For a shelf or camera of this company. A photo from no camera has no address, and is the whole company's."""
        return not self.stores or (address != "" and Address.parse(address).store in self.stores)


@dataclass(frozen=True)
class Grant:
    """`name` is the token's. With no `company` it reaches all, as it does where no token is asked for."""

    role: Role
    name: str = ""
    company: str = ""
    stores: tuple[str, ...] = ()

    def require(self, need: Need) -> None:
        if not self.role.covers(need.role):
            raise NotAllowedError("token", f"its role is {self.role}, and this needs {need.role}")
        if need.every_store and self.stores:
            raise NotAllowedError("token", "it is for some stores only, and this concerns the whole company")

    def scope(self, company: str = "", store: str = "") -> Scope:
        """What is left out means as much as the token reaches."""
        company, store = clean_name(company or self.company or DEFAULT_COMPANY), store and clean_name(store)
        if self.company not in ("", company):
            raise NotAllowedError("token", f"it is not for the company {company}")
        if store and self.stores and store not in self.stores:
            raise NotAllowedError("token", f"it is not for the store {store}")
        return Scope(company, (store,) if store else self.stores)

    def address(self, text: str, company: str = "") -> Address:
        """Of a camera, a shelf or a finding. `company` is for text that names none."""
        address = Address.parse(text, self.scope(company).company)
        self.scope(address.company, address.store)
        return address

    def author(self, claimed: str) -> str:
        """A token's name outranks what its holder claims."""
        if not (author := self.name or claimed.strip()):
            raise InputError("author", "is required")
        return author


UNLIMITED = Grant(Role.ADMIN)
