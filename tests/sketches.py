"""Shelves drawn as text, and given to the query stage as tracking would give them. No model runs.

A row is a string with a character for each position: a letter is a product, `_` bare shelf, `?` a pack with no name,
`#` someone standing in front, and `.` a place where nothing was found.
"""

import numpy as np
from scenes import at

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.names import Address
from shelfsight.core.times import to_timestamp
from shelfsight.query.findings.wording import kind_name, resolution_name
from shelfsight.query.service import Query
from shelfsight.query.stage import QueryStage
from shelfsight.records.frames import FrameRef
from shelfsight.records.library import Library
from shelfsight.records.stores import is_open, last_rearranged_ms
from shelfsight.v1 import findings_pb2, shelf_pb2
from shelfsight.v1.events_pb2 import Region

SHELF = "default/leeds/cam"
WIDTH, HEIGHT = 1000, 600


class Shop:
    def __init__(self, folder):
        self.now_ms, self.hour = at(0), -0.5
        self.blobs = FolderBlobs(folder / "records", durable=False)
        self.library = Library(self.blobs, lambda: self.now_ms)
        self.restart(SqliteState())
        self._heard = 0

    def restart(self, state):
        self.state = state
        self.query = Query(state, self.blobs, self.library, lambda: self.now_ms)

    def show(self, *rows, times=1, **conditions):
        """Half an hour after the last frame, unless `hour` is given. Returns the news."""
        for _ in range(times):
            QueryStage(self.query).handle(self.event(*rows, **conditions))
        return self.news()

    def event(self, *rows, hour=None, quality="ok", view="first", shelf=SHELF, shift=0):
        hour = self.hour + 0.5 if hour is None else hour
        self.hour, address = max(self.hour, hour), Address.parse(shelf)
        self.now_ms = max(self.now_ms, at(hour))
        event, store = FrameRef(at(hour), address, "0").event(), self.library.stores.get(address.store_id)
        frame = event.frame
        frame.width, frame.height, frame.store_open = WIDTH, HEIGHT, is_open(store, at(hour))
        frame.quality = shelf_pb2.Quality.Value(f"QUALITY_{quality.upper()}")
        rearranged_at = to_timestamp(last_rearranged_ms(store, address.name, at(hour)))
        frame.regions.append(Region(shelf=shelf, rearranged_at=rearranged_at))
        if quality in ("ok", "frozen"):
            frame.placement.view_id, frame.placement.to_view[:] = view, [1, 0, -shift, 0, 1, 0, 0, 0, 1]
        for (row, column), sign in np.ndenumerate(np.array([list(row.ljust(16, ".")) for row in rows])):
            box = {
                "left": 50 * column + shift,
                "top": 120 * row,
                "right": 50 * column + 48 + shift,
                "bottom": 120 * row + 100,
            }
            if sign in "_#":
                (frame.gaps if sign == "_" else frame.obstructions).add(**box)
            elif sign != ".":
                candidates = [] if sign == "?" else [{"product_id": sign, "score": 0.8}]
                product = {"box": box, "product_id": sign.strip("?") or None, "confidence": 1, "candidates": candidates}
                frame.facings.add(product=product, track_id=f"{view}{row},{column}{sign}")
        event.shelves.add().state.MergeFrom(
            shelf_pb2.ShelfState(shelf=shelf, camera=shelf, frame_id=frame.id, captured_at=frame.captured_at)
        )
        return event

    def plan(self, *rows, **options):
        lines = ["row,product id", *(f"{number},{sign}" for number, row in enumerate(rows, 1) for sign in row)]
        for sign in set("".join(rows)):
            self.library.catalog.add_pack_shots("default", sign, [b"picture"])
        self.query.planning.import_file(SHELF, "\n".join(lines).encode(), "plan.csv", "tester", **options)

    def events(self):
        log = self.query.reviews.log
        return [event for number in range(log.length("default")) for event in log.get("default", number).events]

    def news(self):
        """Since it was last asked, such as `out of stock a: open`."""
        events = self.events()
        fresh, self._heard = events[self._heard :], len(events)
        return [_told(event) for event in fresh]

    def tasks(self):
        return self.query.tasks.open("default")


def _told(event):
    finding, is_update = event.finding, event.kind == findings_pb2.FINDING_EVENT_KIND_UPDATED
    subject = f"{kind_name(finding.kind)} {finding.product_id}".strip()
    return f"{subject}: {'updated' if is_update else resolution_name(finding.resolution)}"
