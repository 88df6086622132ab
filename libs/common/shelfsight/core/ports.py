"""What the stages need from the outside. Adapters implement these, and one contract suite tests each.

Every method may be called from several threads, and raises OutageError while its server cannot be reached.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, TypeAlias

from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.names import digest


@dataclass(frozen=True)
class TensorSpec:
    """`dtype` is a NumPy name. A dimension of None takes any size."""

    name: str
    dtype: str
    shape: tuple[int | None, ...]


class Inference(Protocol):
    """One loaded model: named arrays in, named arrays out."""

    @property
    def name(self) -> str:
        """What to call the model in a message."""

    @property
    def inputs(self) -> Sequence[TensorSpec]: ...

    @property
    def outputs(self) -> Sequence[TensorSpec]: ...

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Must return every output."""


class Kind(StrEnum):
    """What a stored vector is of."""

    CROP = "crop"
    PACK_SHOT = "pack shot"
    LOOK = "look"
    """A pack shot as it might look on a shelf."""
    BYSTANDER = "bystander"
    """A pack with no label, in a labelled photo."""
    MEAN = "mean"
    """One appearance of a product, over the whole company. It is not of unit length."""


@dataclass(frozen=True)
class Batch:
    """Vectors that come and go together, such as one labelling's. `source` names them within their kind."""

    kind: Kind
    source: str
    product_ids: Sequence[str]
    vectors: Vectors
    store: str = ""
    time_ms: int = 0


def batch_rank(company: str, kind: Kind, source: str) -> str:
    """16 hexadecimal digits, which order the batches of one time."""
    return digest(company, kind, source)[:16]


@dataclass(frozen=True)
class Examples:
    """`origins` has each one's batch, by its source, and its position in that."""

    product_ids: list[str]
    vectors: Vectors
    origins: Sequence[tuple[str, int]] = ()


class VectorIndex(Protocol):
    """The raw vectors of one embedder. A company must never see another's."""

    def create(self, dimensions: int) -> None:
        """Must come before any other call. It leaves an index that exists as it is."""

    def replace(self, company: str, batches: Sequence[Batch]) -> None:
        """Each takes the place of the batch with its kind and source. An empty one removes that."""

    def nearest(self, company: str, kind: Kind, store: str, queries: Vectors, limit: int) -> list[list[str]]:
        """For each query, the products of the `limit` vectors nearest by cosine, best first."""

    def newest(self, company: str, kind: Kind, limit: int, product_ids: Sequence[str] | None = None) -> Examples:
        """By time, then by `batch_rank`, so that every adapter picks the same sample."""

    def products_in(self, company: str, kind: Kind, source: str) -> set[str]: ...

    def drop(self) -> None:
        """Forget every company's vectors."""


@dataclass(frozen=True)
class Stored:
    """Only a blob has a time."""

    value: bytes
    version: str
    modified_ms: int = 0


class State(Protocol):
    """Small values by key. Keys are paths, with `/` between their parts."""

    def get(self, key: str) -> Stored | None: ...

    def swap(self, key: str, value: bytes, version: str | None) -> bool:
        """Writes only if the key is still at `version`, or absent for None. Must be durable before it says True."""

    def keys(self, folder: str) -> list[str]:
        """Every key below a folder, such as `shelves/acme`, in order."""

    def delete(self, key: str) -> None:
        """A key that is absent is no fault."""


class WatchableState(State, Protocol):
    def versions(self, folder: str) -> dict[str, str]:
        """Of every key below a folder, in order. It must not read their values."""


@dataclass(frozen=True)
class BlobInfo:
    key: str
    size: int
    modified_ms: int


class Blobs(State, Protocol):
    """Files by key: the record from which all else can be rebuilt. A reader must never see half of one."""

    def put(self, key: str, value: bytes) -> None: ...

    def describe(self, folder: str) -> Iterator[BlobInfo]:
        """Every blob below a folder, in any order."""


@dataclass(frozen=True)
class Message:
    topic: str
    key: str
    value: bytes


Handler: TypeAlias = Callable[[Message], Sequence[Message]]


class Bus(Protocol):
    """Delivers each message at least once, and those of one topic and key in order, one at a time."""

    @property
    def largest_value(self) -> float:
        """In bytes."""

    def start(self, handlers: Mapping[str, Handler], on_failure: Callable[[BaseException], None]) -> None:
        """Must not count a message as done until all that its handler returned is safe.

        If a handler raises, the bus must call `on_failure`, and handle no more of that topic.
        A topic that no process handles may keep its messages or drop them.
        """

    def send(self, message: Message) -> Future[None]:
        """Blocks while the bus is full. The future ends once the message can no longer be lost."""

    def lag(self, topics: Collection[str]) -> dict[str, int]:
        """How many messages of each topic are not yet done, whichever process handles it."""

    def stop(self) -> None: ...
