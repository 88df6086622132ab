"""S3's notifications of new objects, as AWS and MinIO write them."""

from collections.abc import Iterator
from urllib.parse import unquote_plus

from pydantic import AliasPath, BaseModel, Field, ValidationError

from shelfsight.core.errors import InputError
from shelfsight.core.ports import Message
from shelfsight.core.settings.files import describe_faults
from shelfsight.core.settings.servers import S3Settings
from shelfsight.core.topics import Topic
from shelfsight.ingest.paths import camera_of
from shelfsight.ingest.watcher import Source, is_frame_file
from shelfsight.records.frames import Frames
from shelfsight.runtime.wire import message_of
from shelfsight.v1.events_pb2 import Event
from shelfsight.vision.photos import check_size


class _Record(BaseModel):
    name: str = Field(alias="eventName")
    bucket: str = Field(validation_alias=AliasPath("s3", "bucket", "name"))
    key: str = Field(validation_alias=AliasPath("s3", "object", "key"))
    size: int = Field(1, validation_alias=AliasPath("s3", "object", "size"))


class _Notification(BaseModel):
    """The test event that S3 sends first has no records. SNS wraps a notification as the text of a message."""

    records: list[_Record] = Field([], alias="Records")
    wrapped: str = Field("", alias="Message")


class Notifications:
    def __init__(self, source: Source, settings: S3Settings, frames: Frames) -> None:
        self._source = source
        self._bucket = settings.bucket
        self._prefix = f"{settings.prefix.strip('/')}/".lstrip("/")
        self._frames = frames

    def handle(self, message: Message) -> list[Message]:
        try:
            notification = _Notification.model_validate_json(message.value)
            if notification.wrapped:
                notification = _Notification.model_validate_json(notification.wrapped)
        except ValidationError as error:
            raise InputError("S3 notification", describe_faults(error)) from None
        return [message_of(Topic.ARRIVED, event) for record in notification.records for event in self._take(record)]

    def _take(self, record: _Record) -> Iterator[Event]:
        key = unquote_plus(record.key)
        watched = record.bucket == self._bucket and key.startswith(self._prefix)
        key = key.removeprefix(self._prefix)
        if not (watched and "ObjectCreated" in record.name and is_frame_file(key)):
            return
        source = f"{self._source.name}/{key}"
        camera = camera_of(key, source)
        check_size(record.size, source)
        # The object's own time, and not the event's, so that polling makes the same frame of it.
        if stored := self._source.files.get(key):
            time = self._frames.capture_time(camera, source, stored.value, stored.modified_ms)
            yield self._frames.keep(camera, source, stored.value, time)
