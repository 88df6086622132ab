"""Every metric. No label names a camera, shelf, product, frame or track: the finest is the store."""

from collections.abc import Iterator, Mapping, Sequence

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_STAGE_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_FRAME_BUCKETS_S = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200)
_STORE = ("company", "store")


class Reading(Collector):
    """A gauge of what all replicas share. Each measures the whole of it, so take their `max`, never their `sum`."""

    def __init__(self, name: str, meaning: str, labels: Sequence[str] = ()) -> None:
        self.name, self._meaning, self.labels = name, meaning, labels
        self._values: Mapping[tuple[str, ...], float] = {}
        REGISTRY.register(self)

    def replace(self, values: Mapping[tuple[str, ...], float]) -> None:
        """All at once, so that a scrape never sees half of a survey."""
        self._values = values

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(self.name, self._meaning, labels=self.labels)
        for labels, value in self._values.items():
            family.add_metric(labels, value)
        yield family


# What this process has done.
STAGE_RUNNING = Gauge("shelfsight_stage_running", "1 for each stage that is taking events", ["stage"])
EVENTS = Counter("shelfsight_events_total", "Events that were handled or set aside", ["stage", "outcome"])
OUTAGES = Counter("shelfsight_outages_total", "Tries that found a server away", ["stage"])
STAGE_SECONDS = Histogram("shelfsight_stage_seconds", "Time to handle an event", ["stage"], buckets=_STAGE_BUCKETS_S)
ROUTINE_FAILING = Gauge("shelfsight_routine_failing", "1 if background work failed when it last ran", ["routine"])
REQUESTS = Counter("shelfsight_requests_total", "Calls to gRPC and the page, by status", ["api", "status"])
FRAME_SECONDS = Histogram("shelfsight_frame_seconds", "From a frame's receipt to its result", buckets=_FRAME_BUCKETS_S)
FRAMES = Counter("shelfsight_frames_total", "Frames that reached query", ["company", "quality"])
FACINGS = Counter("shelfsight_facings_total", "Facings in those frames, named or unknown", ["company", "naming"])
PARTIAL_SCANS = Counter("shelfsight_partial_scans_total", "Frames that were scanned only where they had changed")
REUSED_VECTORS = Counter("shelfsight_reused_vectors_total", "Crops that needed no embedding, as they had not changed")
FOLLOWED = Counter("shelfsight_followed_facings_total", "Facings seen in two frames running", ["company", "name"])

# What the installation holds.
LAG = Reading("shelfsight_lag_events", "Events that a stage has yet to finish", ["stage", "topic"])
INBOX = Reading("shelfsight_inbox_events", "Uploads and labels that ingest has yet to put on the bus")
DEAD_LETTERS = Reading("shelfsight_dead_letters", "Events that wait to be retried or dropped")
PRODUCTS = Reading("shelfsight_products", "Products that shelves are expected to hold", [*_STORE, "stock"])
OPEN_FINDINGS = Reading("shelfsight_open_findings", "Findings that are open", [*_STORE, "kind"])
CAMERAS = Reading("shelfsight_cameras", "Cameras, by their most urgent trouble", [*_STORE, "health"])
REVIEW_BACKLOG = Reading("shelfsight_review_backlog_facings", "Visible facings that are unknown or unsure", _STORE)
PRE_LABELS = Reading("shelfsight_pre_labels", "Labels of photos pre-labelled in the last 7 days", ["company", "fate"])
