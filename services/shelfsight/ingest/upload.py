"""Frames sent over gRPC, or from the web page."""

import threading

import grpc

from shelfsight.core.errors import InputError
from shelfsight.core.grants import Role, needs
from shelfsight.core.names import Address
from shelfsight.core.times import Clock, to_ms
from shelfsight.records.frames import MOST_AHEAD_MS
from shelfsight.records.library import Library
from shelfsight.runtime.calls import caller
from shelfsight.v1.events_pb2 import TIME_SOURCE_UPLOADER, Frame
from shelfsight.v1.ingest_pb2 import UploadFrameRequest, UploadFrameResponse
from shelfsight.v1.ingest_pb2_grpc import IngestServiceServicer
from shelfsight.vision.photos import check_whole

_decoding = threading.BoundedSemaphore(4)
"""A small PNG may unpack to a gigabyte, and the servers have many more threads than that would leave room for."""


class UploadApi(IngestServiceServicer):
    def __init__(self, library: Library, clock: Clock) -> None:
        self._library = library
        self._clock = clock

    @needs(Role.UPLOAD)
    def UploadFrame(self, request: UploadFrameRequest, context: grpc.ServicerContext) -> UploadFrameResponse:
        captured_ms = to_ms(request.captured_at) if request.HasField("captured_at") else None
        camera = caller().address(request.camera)
        frame = take_upload(self._library, self._clock, camera, request.file_name, request.photo, captured_ms)
        return UploadFrameResponse(frame_id=frame.id, captured_at=frame.captured_at)


def take_upload(
    library: Library, clock: Clock, camera: Address, source: str, photo: bytes, captured_ms: int | None = None
) -> Frame:
    """A bad frame is refused here, while the sender still holds it and can be told."""
    with _decoding:
        check_whole(photo, source or "photo")
    if captured_ms is None:
        time = library.frames.capture_time(camera, source, photo, None)
    else:
        time = captured_ms, TIME_SOURCE_UPLOADER
    if not 0 <= time[0] <= clock() + MOST_AHEAD_MS:
        raise InputError("captured_at", "in the future, or before 1970; check the camera's clock")
    event = library.frames.keep(camera, source, photo, time)
    library.inbox.announce(event)
    return event.frame
