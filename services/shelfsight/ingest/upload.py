"""Frames sent over gRPC."""

import grpc

from shelfsight.core.errors import InputError
from shelfsight.core.names import Address
from shelfsight.core.times import Clock, to_ms
from shelfsight.records.frames import MOST_AHEAD_MS
from shelfsight.records.library import Library
from shelfsight.runtime.grpc_errors import answering
from shelfsight.v1.events_pb2 import TIME_SOURCE_UPLOADER
from shelfsight.v1.ingest_pb2 import UploadFrameRequest, UploadFrameResponse
from shelfsight.v1.ingest_pb2_grpc import IngestServiceServicer
from shelfsight.vision.photos import check_whole


class UploadApi(IngestServiceServicer):
    def __init__(self, library: Library, clock: Clock) -> None:
        self._library = library
        self._clock = clock

    @answering
    def UploadFrame(self, request: UploadFrameRequest, context: grpc.ServicerContext) -> UploadFrameResponse:
        """A bad frame is refused here, while the sender still holds it and can be told."""
        camera, photo, source = Address.parse(request.camera), request.photo, request.file_name
        check_whole(photo, source or "photo")
        frames = self._library.frames
        if request.HasField("captured_at"):
            time = to_ms(request.captured_at), TIME_SOURCE_UPLOADER
        else:
            time = frames.capture_time(camera, source, photo, None)
        if not 0 <= time[0] <= self._clock() + MOST_AHEAD_MS:
            raise InputError("captured_at", "in the future, or before 1970; check the camera's clock")
        event = frames.keep(camera, source, photo, time)
        self._library.inbox.announce(event)
        return UploadFrameResponse(frame_id=event.frame.id, captured_at=event.frame.captured_at)
