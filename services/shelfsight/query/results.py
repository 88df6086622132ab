"""What was made of each frame, kept by camera and capture time."""

from shelfsight.core.errors import NotFoundError
from shelfsight.core.names import Address
from shelfsight.core.ports import Blobs
from shelfsight.core.times import DAY_MS, to_datetime
from shelfsight.records.frames import FrameRef
from shelfsight.v1.review_pb2 import FrameResult

_MOST_DAYS_LISTED_APART = 8


class Results:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def keep(self, result: FrameResult) -> None:
        """A frame that is already there stays as it was first reported."""
        frame = FrameRef.parse(Address.parse(result.camera), result.frame.id)
        self._blobs.swap(frame.result_key, result.SerializeToString(), None)

    def get(self, camera: str, frame_id: str) -> FrameResult:
        stored = self._blobs.get(FrameRef.parse(Address.parse(camera), frame_id).result_key)
        if stored is None:
            raise NotFoundError(
                frame_id, f"the camera {camera} has no result for such a frame, or retention has deleted it"
            )
        return FrameResult.FromString(stored.value)

    def frames(self, camera: str, start_ms: int = 0, end_ms: int | None = None, newest: int = 0) -> list[FrameRef]:
        """Oldest first. `newest` keeps only so many of the last."""
        address = Address.parse(camera)
        folders = [f"results/{address}"]
        if end_ms is not None and end_ms - start_ms < _MOST_DAYS_LISTED_APART * DAY_MS:
            midnights = range(start_ms // DAY_MS * DAY_MS, end_ms, DAY_MS)
            folders = [f"results/{address}/{to_datetime(midnight):%Y%m%d}" for midnight in midnights]
        frames = (FrameRef.parse(address, key.rpartition("/")[2]) for one in folders for key in self._blobs.keys(one))
        return [one for one in frames if start_ms <= one.captured_ms and (end_ms is None or one.captured_ms < end_ms)][
            -newest:
        ]
