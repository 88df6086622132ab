"""`make bench`: the search stage's speed, recall and memory, up to 20,000 products and 2 million vectors.

The vectors are synthetic, and are written straight into the index. Means, whitening, frames and new labels go through
the real code, on the exact index.
"""

import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from columns import print_columns
from synthetic_range import Range

from shelfsight.app.system import System
from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.messages import to_matrix, to_rows
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.settings import Settings
from shelfsight.core.times import to_timestamp
from shelfsight.search.stage import SearchStage
from shelfsight.v1.events_pb2 import Event, Facing, Frame, LabellingUpdate
from shelfsight.v1.records_pb2 import Bundle, Label, Labelling

_COMPANY, _EMBEDDER = "chain", "synthetic"
_FRAMES, _FEW_FRAMES, _CHANGED_FACINGS = 80, 10, 8


@dataclass(frozen=True)
class Size:
    products: int
    stores: int
    photos_a_store: int
    """Of 150 labels each."""


_SIZES = Size(1000, 1, 0), Size(2000, 4, 334), Size(20_000, 40, 334), Size(20_000, 1, 3334)


def names_of(products: Array) -> list[str]:
    return [f"{5_000_000_000_000 + product}" for product in products.tolist()]


def labelled_photos(goods: Range, size: Size, store: int) -> Iterator[Batch]:
    rng = np.random.default_rng([1, store])
    for photo in range(size.photos_a_store):
        products, time_ms = goods.shelf(rng), photo * size.stores + store
        yield Batch(Kind.CROP, f"{store}-{photo}", names_of(products), goods.crops(products, rng), str(store), time_ms)


def build(size: Size, folder: Path) -> None:
    system, goods, rng = System(Settings(data_dir=folder)), Range(size.products), np.random.default_rng(2)
    for store in range(size.stores):
        system.index(_EMBEDDER).replace(_COMPANY, list(labelled_photos(goods, size, store)))
    strangers = Range(5000).crops(np.arange(4096), rng)[:, ::-1] if size.photos_a_store else goods.fronts[:0]
    shots = Batch(Kind.PACK_SHOT, "shots", names_of(np.arange(size.products)), goods.fronts)
    system.space(_EMBEDDER).replace(_COMPANY, [shots, Batch(Kind.BYSTANDER, "rest", [""] * len(strangers), strangers)])


class Trial:
    def __init__(self, size: Size, folder: Path) -> None:
        self._size, self._goods, self._rng = size, Range(size.products), np.random.default_rng(3)
        self._system = System(Settings(data_dir=folder))
        self._stage = SearchStage(self._system.space, self._system.library)

    def crops(self) -> Vectors:
        """Of a new shelf, rounded as an event would carry them."""
        return to_rows(to_matrix(self._goods.crops(self._goods.shelf(self._rng), self._rng)))

    def frame_s(self, turn: int, vectors: Vectors) -> float:
        return self._handled_s(self._frame(turn, vectors))

    def label_s(self, turn: int) -> float:
        products, event = self._goods.shelf(self._rng), self._event(turn)
        labels = [Label(product_id=name) for name in names_of(products)]
        labelling = Labelling(id=f"new-{turn}", labels=labels, captured_at=to_timestamp(10**9))
        vectors = to_matrix(self._goods.crops(products, self._rng))
        event.labelling.CopyFrom(LabellingUpdate(labelling=labelling, vectors=vectors))
        return self._handled_s(event)

    def nearest_recall(self, vectors: Vectors) -> float:
        """The index's nearest crop, against a plain product of floats with the vectors as they were made."""
        photos = list(labelled_photos(self._goods, self._size, 0))
        scores = [vectors @ photo.vectors.T for photo in photos]
        best = np.argmax([some.max(1) for some in scores], axis=0)
        exact = [photos[photo].product_ids[scores[photo][row].argmax()] for row, photo in enumerate(best)]
        found = self._system.index(_EMBEDDER).nearest(_COMPANY, Kind.CROP, "0", vectors, 1)
        return float(np.mean(np.ravel(found) == exact))

    def naming_recall(self, vectors: Vectors) -> float:
        """The stage's first candidate, against scoring every product with no shortlist."""
        (event,) = self._stage.handle(self._frame(0, vectors))
        everything = names_of(np.arange(self._size.products))
        exact = self._system.space(_EMBEDDER).search(_COMPANY, "0", vectors, everything).namings
        pairs = zip(event.frame.facings, exact, strict=True)
        return float(np.mean([a.product.candidates[0].product_id == b.candidates[0].product_id for a, b in pairs]))

    def _event(self, turn: int) -> Event:
        camera = f"{_COMPANY}/{turn % self._size.stores}/cam"
        return Event(company=_COMPANY, camera=camera, bundle=Bundle(embedder=_EMBEDDER))

    def _frame(self, turn: int, vectors: Vectors) -> Event:
        event = self._event(turn)
        event.frame.CopyFrom(Frame(facings=[Facing()] * len(vectors), vectors=to_matrix(vectors)))
        return event

    def _handled_s(self, event: Event) -> float:
        began = time.perf_counter()
        self._stage.handle(event)
        return time.perf_counter() - began


def measure(size: Size, folder: Path) -> dict[str, str]:
    trial, few = Trial(size, folder), range(_FEW_FRAMES)
    trial.frame_s(0, trial.crops())
    start_s = time.time() - psutil.Process().create_time()
    firsts = [trial.frame_s(store, trial.crops()) for store in range(1, size.stores)]
    new = [trial.frame_s(turn, trial.crops()) for turn in range(_FRAMES)]
    steady, shelf = [], trial.crops()
    for _ in few:
        shelf = np.vstack([shelf[_CHANGED_FACINGS:], trial.crops()[:_CHANGED_FACINGS]])
        steady.append(trial.frame_s(0, shelf))
    memory_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    nearest = trial.nearest_recall(np.vstack([trial.crops() for _ in few])) if size.photos_a_store else None
    naming = np.mean([trial.naming_recall(trial.crops()) for _ in few])
    labels, after = zip(*((trial.label_s(turn), trial.frame_s(turn, trial.crops())) for turn in few), strict=True)
    return {
        "Products": f"{size.products:,}",
        "Labelled crops": f"{size.stores * size.photos_a_store * 150:,}",
        "In each store": f"{size.photos_a_store * 150:,}",
        "Start to first frame": f"{start_s:.1f} s",
        "A store's first frame": _ms(median(firsts)) if firsts else "",
        "A frame of 150 new crops": _ms(median(new)),
        f"The slowest of {_FRAMES}": _ms(max(new)),
        "A frame with 5% changed": _ms(median(steady)),
        "Learning 150 labels": _ms(median(labels)),
        "The frame after that": _ms(median(after)),
        "Top-1 recall, nearest crop": "" if nearest is None else f"{nearest:.4f}",
        "Top-1 recall, product": f"{naming:.4f}",
        "Peak memory": f"{memory_kb * 1024 / 1e9:.2f} GB",
        "Index on disk": f"{sum(file.stat().st_size for file in folder.glob('index-*.sqlite')) / 1e9:.2f} GB",
    }


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def in_new_process(work: Callable[[Size, Path], dict[str, str] | None], size: Size, folder: Path) -> dict[str, str]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, size, folder).result() or {}


def main() -> None:
    columns = []
    for size in _SIZES:
        with TemporaryDirectory() as folder:
            in_new_process(build, size, Path(folder))
            columns.append(in_new_process(measure, size, Path(folder)))
    print_columns(columns)


if __name__ == "__main__":
    main()
