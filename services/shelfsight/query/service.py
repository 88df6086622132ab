"""The query service's logic, which the stage, the gRPC API, the page and the commands all share."""

from shelfsight.core.ports import Blobs, WatchableState
from shelfsight.core.times import Clock
from shelfsight.query.figures.report import Figures
from shelfsight.query.figures.totals import Totals
from shelfsight.query.findings.reviews import Reviews
from shelfsight.query.findings.tasks import Tasks
from shelfsight.query.planning import Planning
from shelfsight.query.results import Results
from shelfsight.query.shelves import Shelves
from shelfsight.records.library import Library


class Query:
    def __init__(self, state: WatchableState, blobs: Blobs, library: Library, clock: Clock) -> None:
        self.library = library
        self.clock = clock
        self.shelves = Shelves(state, blobs)
        self.reviews = Reviews(state, blobs)
        self.results = Results(blobs)
        self.tasks = Tasks(self.reviews, blobs, clock)
        self.planning = Planning(blobs, library.catalog, self.reviews, self.results)
        self.totals = Totals(blobs, clock)
        self.figures = Figures(self.totals, self.reviews, library, clock)
