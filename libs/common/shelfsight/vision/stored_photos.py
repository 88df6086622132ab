"""Photos in the blob store, decoded once for all the stages in a process."""

import threading
from collections import OrderedDict

from shelfsight.core.arrays import Pixels
from shelfsight.core.ports import Blobs
from shelfsight.core.updates import read_bytes
from shelfsight.vision.catalog import decode_pack_shot
from shelfsight.vision.photos import decode_photo, is_plain_jpeg, open_photo


class StoredPhotos:
    def __init__(self, blobs: Blobs, kept: int) -> None:
        self._blobs = blobs
        self._kept = kept
        self._decoded: OrderedDict[str, Pixels] = OrderedDict()
        self._lock = threading.Lock()

    def pixels(self, key: str, source: str) -> Pixels:
        """A key holds a digest of its photo, so what is kept cannot go stale."""
        pixels = self._decoded.get(key)
        if pixels is None:
            pixels = decode_photo(read_bytes(self._blobs, key), source or key)
            with self._lock:
                self._decoded[key] = pixels
                if len(self._decoded) > self._kept:
                    self._decoded.popitem(last=False)
        return pixels

    def plain_jpeg(self, key: str, source: str) -> bytes | None:
        data = read_bytes(self._blobs, key)
        with open_photo(data, source or key) as image:
            return data if is_plain_jpeg(image) else None

    def pack_shot(self, key: str) -> Pixels:
        return decode_pack_shot(read_bytes(self._blobs, key), key)
