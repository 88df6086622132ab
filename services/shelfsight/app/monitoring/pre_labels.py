"""How many of last week's pre-labels were left as they were."""

from collections import Counter
from itertools import takewhile

from shelfsight.app.system import System
from shelfsight.core.ports import BlobInfo
from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL

_RECENT_MS = 7 * DAY_MS


class PreLabels:
    """Reads a labelling only when it has been written anew."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._known: dict[BlobInfo, tuple[int, Counter[tuple[str, ...]]]] = {}

    def measure(self) -> list[Counter[tuple[str, ...]]]:
        system = self._system
        since_ms = system.clock() - _RECENT_MS
        recent = [blob for blob in system.blobs.describe("labellings") if blob.modified_ms >= since_ms]
        self._known = {
            blob: self._known.get(blob) or self._read(blob)
            for blob in takewhile(lambda _: not system.stopping.is_set(), recent)
        }
        total = Counter[tuple[str, ...]]()
        # A restored backup is all newly written.
        for revised_ms, counts in self._known.values():
            total.update(counts if revised_ms >= since_ms else {})
        return [total]

    def _read(self, blob: BlobInfo) -> tuple[int, Counter[tuple[str, ...]]]:
        """A photo with no accepted label may have been labelled from nothing, so it counts for nothing."""
        _, company, labelling_id = blob.key.split("/")
        labelling = self._system.library.labellings.find(company, labelling_id)
        unchanged = sum(label.origin == ORIGIN_ACCEPTED_PRE_LABEL for label in labelling.labels)
        counts: dict[tuple[str, ...], int] = {
            (company, "unchanged"): unchanged,
            (company, "changed"): len(labelling.labels) - unchanged,
        }
        return to_ms(labelling.revised_at), Counter(counts if unchanged else {})
