"""What `shelfsight replay` shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from shelfsight.app.drawings import save_drawing
from shelfsight.app.listing import print_rows
from shelfsight.app.system import System
from shelfsight.core.messages import recognition_of
from shelfsight.core.times import to_text
from shelfsight.query.days import quality_name
from shelfsight.query.shelves import Shelves
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Event, Frame
from shelfsight.vision.drawing import draw_recognition
from shelfsight.vision.photos import read_photo


def as_json_line(event: Event) -> dict[str, Any]:
    frame = event.frame
    found = recognition_of(frame).as_json()
    for product, facing in zip(found["products"], frame.facings, strict=True):
        product["track_id"] = facing.track_id or None
    hidden = [
        {
            "box": [box.left, box.top, box.right, box.bottom],
            "product_id": place.product_id or None,
            "track_id": place.track_id,
        }
        for update in event.shelves
        for place, box in ((place, place.box) for place in update.state.places if place.hidden)
    ]
    header = {"camera": event.camera, "captured_at": to_text(frame.captured_at), "quality": quality_name(frame.quality)}
    return {"image": frame.source, **header, **found, "hidden": hidden}


class ReplayReport:
    def __init__(self, expected: int) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
        )
        self._task = self._progress.add_task("Frames", total=expected)
        self._qualities: dict[str, Counter[str]] = defaultdict(Counter)
        self._last_good: dict[str, Frame] = {}
        self.frames = 0

    @contextmanager
    def progress(self) -> Iterator[None]:
        with self._progress:
            yield

    def add(self, event: Event) -> None:
        self.frames += 1
        self._progress.advance(self._task)
        for update in event.shelves:
            self._qualities[update.state.shelf][quality_name(event.frame.quality)] += 1
        if event.frame.HasField("placement"):
            self._last_good[event.camera] = event.frame

    def print(self, system: System) -> None:
        shelves = Shelves(system.state, system.blobs)
        kinds: Counter[tuple[str, int]] = Counter()
        for company in {shelf.partition("/")[0] for shelf in self._qualities}:
            for batch in filter(None, (shelves.log.get(company, n) for n in range(shelves.log.length(company)))):
                kinds.update((one.shelf, one.kind) for one in batch.changes if one.cause != shelf_pb2.CAUSE_NEW_VIEW)
        rows = []
        for shelf, qualities in sorted(self._qualities.items()):
            places = shelves.state(shelf).places
            rows.append(
                {
                    "shelf": shelf,
                    "frames": ", ".join(f"{count} {quality}" for quality, count in qualities.most_common()),
                    "facings": len(places),
                    "unknown": sum(not place.product_id for place in places),
                    "came": kinds[shelf, shelf_pb2.CHANGE_KIND_APPEARED],
                    "went": kinds[shelf, shelf_pb2.CHANGE_KIND_GONE],
                    "replaced": kinds[shelf, shelf_pb2.CHANGE_KIND_REPLACED],
                }
            )
        print_rows(rows, as_json=False, none="No frame showed a shelf.")

    def draw(self, folder: Path) -> Iterator[Path]:
        for camera, frame in sorted(self._last_good.items()):
            path = folder / f"{camera}.jpg"
            save_drawing(draw_recognition(read_photo(Path(frame.source)), recognition_of(frame)), path)
            yield path
