"""Every photo that leaves the server is made here: upright, with people blurred, and without its EXIF."""

import threading
from collections.abc import Callable
from functools import lru_cache

import cv2

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.geometry import as_boxes
from shelfsight.core.ports import Blobs
from shelfsight.core.recognition import Box
from shelfsight.records.frames import FrameRef
from shelfsight.vision.blur import with_people_blurred
from shelfsight.vision.crops import cut, scaled
from shelfsight.vision.stored_photos import StoredPhotos

_PHOTOS_KEPT = 8
_PICTURES_KEPT = 2048
_THUMBNAIL_PX = 640
_JPEG_QUALITY = 85

FindObstructions = Callable[[FrameRef | None, Pixels], Boxes]


class Pictures:
    def __init__(self, blobs: Blobs, find_obstructions: FindObstructions) -> None:
        self._stored = StoredPhotos(blobs, kept=0)
        self._find_obstructions = find_obstructions
        self._fit_to_show = lru_cache(_PHOTOS_KEPT)(self._prepare)
        self._thumbnail = lru_cache(_PICTURES_KEPT)(self._render)
        self.pack_shot = lru_cache(_PICTURES_KEPT)(self._render_pack_shot)
        self._locks = [threading.Lock() for _ in range(_PHOTOS_KEPT)]

    def photo(self, key: str, frame: FrameRef | None, box: Box | None, longest_px: int) -> bytes:
        """`frame` is the frame that the photo is, if it is one."""
        return (self._thumbnail if longest_px <= _THUMBNAIL_PX else self._render)(key, frame, box, longest_px)

    def _render_pack_shot(self, key: str, longest_px: int) -> bytes:
        return _jpeg(self._stored.pack_shot(key), longest_px)

    def _render(self, key: str, frame: FrameRef | None, box: Box | None, longest_px: int) -> bytes:
        # A screen asks for many crops of one photo at once, and only the first should decode it.
        with self._locks[hash(key) % len(self._locks)]:
            pixels = self._fit_to_show(key, frame)
        return _jpeg(cut(pixels, as_boxes(box)[0]) if box else pixels, longest_px)

    def _prepare(self, key: str, frame: FrameRef | None) -> Pixels:
        pixels = self._stored.pixels(key, frame.id if frame else "photo")
        return with_people_blurred(pixels, self._find_obstructions(frame, pixels))


def _jpeg(pixels: Pixels, longest_px: int) -> bytes:
    small = scaled(pixels, min(1, longest_px / max(pixels.shape[:2])))
    options = (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY)
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), options)[1].tobytes()
