"""Running services, as a camera and a labeller call them over gRPC."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import grpc
from footage import Take

from shelfsight.core.times import to_timestamp
from shelfsight.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from shelfsight.v1.shelf_pb2 import ShelfState

SHELFSIGHT = Path(sys.executable).with_name("shelfsight")
_PATIENCE_S = 300


class Caller:
    def __init__(self, query_address: str, ingest_address: str) -> None:
        self.query = query_pb2_grpc.QueryServiceStub(grpc.insecure_channel(query_address))
        self._ingest = ingest_pb2_grpc.IngestServiceStub(grpc.insecure_channel(ingest_address))

    def upload(self, take: Take) -> str:
        """Returns the frame's id."""
        request = ingest_pb2.UploadFrameRequest(camera=take.camera, photo=take.path.read_bytes())
        request.captured_at.CopyFrom(to_timestamp(take.at_ms))
        return self._ingest.UploadFrame(request, wait_for_ready=True, timeout=_PATIENCE_S).frame_id

    def show(self, take: Take) -> str:
        """Uploads a frame, and waits until its shelf's state is of it."""
        frame_id = self.upload(take)
        wait_until(lambda: self.shelf(take.camera).frame_id == frame_id, f"the state after {take.path.name}")
        return frame_id

    def label(self, take: Take, frame_id: str) -> None:
        """Labels every product in a frame, and waits until the shelf's state has those labels."""
        request = query_pb2.SubmitLabelsRequest(
            camera=take.camera, frame_id=frame_id, labels=take.labels(), author="benchmark"
        )
        own = self.query.SubmitLabels(request).labelling.id
        wait_until(lambda: any(one.label_id.startswith(own) for one in self.shelf(take.camera).places), "the labels")

    def shelf(self, camera: str) -> ShelfState:
        """Empty until a frame has shown it."""
        try:
            return self.query.GetShelf(query_pb2.GetShelfRequest(shelf=camera)).state
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.NOT_FOUND:
                raise
            return ShelfState()


def wait_until(is_done: Callable[[], object], what: str) -> None:
    """It asks less often as time goes on, since asking takes from the cores that are being timed."""
    began_s = time.perf_counter()
    while not is_done():
        if (waited_s := time.perf_counter() - began_s) > _PATIENCE_S:
            sys.exit(f"Waited {_PATIENCE_S} s for {what}.")
        time.sleep(0.01 + waited_s / 50)


def timed(action: Callable[[], object]) -> float:
    began_s = time.perf_counter()
    action()
    return time.perf_counter() - began_s
