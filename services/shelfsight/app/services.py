"""The services that `shelfsight run` can start."""

from enum import StrEnum


class Service(StrEnum):
    INGEST = "ingest"
    DETECT = "detect"
    EMBED = "embed"
    SEARCH = "search"
    REALGRAM = "realgram"
    TRACKING = "tracking"
    QUERY = "query"
