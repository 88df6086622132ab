"""The ingest stage."""

import zlib

import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError
from shelfsight.core.label_history import remember
from shelfsight.core.names import Address
from shelfsight.core.ports import State
from shelfsight.core.times import Clock, to_ms, to_text
from shelfsight.core.updates import copied
from shelfsight.ingest.alignment import find_landmarks, small_grey
from shelfsight.ingest.quality import judge, learnt, sharpness_of
from shelfsight.ingest.view import add_labelled_places, follow, locate, regions_at
from shelfsight.records.frames import MOST_AHEAD_MS
from shelfsight.records.library import Library
from shelfsight.records.stores import is_open
from shelfsight.runtime.ledger import Ledger
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.state_pb2 import CameraView
from shelfsight.vision.stored_photos import StoredPhotos


class IngestStage:
    def __init__(self, library: Library, state: State, photos: StoredPhotos, clock: Clock) -> None:
        self._library = library
        self._ledger = Ledger(state, "views", CameraView, Event)
        self._photos = photos
        self._clock = clock

    def handle(self, event: Event) -> list[Event]:
        # The bundle is read first. A rebuild looks for changed records after it switches bundles, so none is missed.
        event.bundle.CopyFrom(self._library.models.bundles().active)
        if event.HasField("product"):
            event.product.CopyFrom(self._library.catalog.update_for(event.company, event.product.product.product_id))
            return [event]
        if event.HasField("labelling"):
            event.labelling.CopyFrom(self._library.labellings.update_for(event.company, event.labelling.labelling.id))
            if not event.camera:
                return [event]
        step = self._take_frame if event.HasField("frame") else self._take_labelling
        return self._ledger.apply(str(Address.parse(event.camera)), event.id, lambda view: step(view, copied(event)))

    def _take_frame(self, view: CameraView, event: Event) -> Event:
        frame, camera = event.frame, Address.parse(event.camera)
        captured_ms = to_ms(frame.captured_at)
        if captured_ms > self._clock() + MOST_AHEAD_MS:
            cause = f"dated {to_text(frame.captured_at)}, in the future; check the camera's clock and the time zone"
            raise InputError(frame.source, cause)
        pixels = self._photos.pixels(frame.photo_key, frame.source)
        frame.height, frame.width = pixels.shape[:2]
        grey = small_grey(pixels)
        sharpness, checksum = sharpness_of(grey), zlib.crc32(grey.tobytes())
        frame.quality = judge(grey, sharpness, _usual_sharpness(view))

        newest, placement = captured_ms >= view.latest_ms, None
        if frame.quality == shelf_pb2.QUALITY_OK:
            landmarks = find_landmarks(grey, max(pixels.shape))
            placement = follow(view, landmarks, frame.id) if newest else locate(view, landmarks)
            if not placement:
                frame.quality = shelf_pb2.QUALITY_MOVED
            elif newest and checksum == view.latest_checksum:
                frame.quality = shelf_pb2.QUALITY_FROZEN
        if newest:
            view.latest_ms, view.latest_checksum = captured_ms, checksum
            if (usual := learnt(_usual_sharpness(view), sharpness, frame.quality)) is not None:
                view.usual_sharpness[:] = usual.ravel().tolist()

        store = self._library.stores.get(camera.store_id)
        frame.store_open = is_open(store, captured_ms)
        frame.regions.extend(regions_at(view, store, camera, captured_ms, (frame.width, frame.height), placement))
        if placement:
            frame.placement.CopyFrom(placement)
            add_labelled_places(view, frame)
        return event

    def _take_labelling(self, view: CameraView, event: Event) -> Event:
        labelling, camera = event.labelling.labelling, Address.parse(event.camera)
        pixels = self._photos.pixels(labelling.photo_key, labelling.file_name)
        landmarks = find_landmarks(small_grey(pixels), max(pixels.shape))
        placement = locate(view, landmarks) if view.HasField("placement") else follow(view, landmarks, labelling.id)
        if placement:
            store, size = self._library.stores.get(camera.store_id), (pixels.shape[1], pixels.shape[0])
            event.labelling.placement.CopyFrom(placement)
            event.labelling.regions.extend(
                regions_at(view, store, camera, to_ms(labelling.captured_at), size, placement)
            )
        remember(view.labels, event.labelling)
        return event


def _usual_sharpness(view: CameraView) -> Array | None:
    return np.reshape(view.usual_sharpness, (2, -1)) if view.usual_sharpness else None
