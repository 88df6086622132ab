"""Keeps each camera's last scans, so that the detector need look only where the picture has changed."""

import numpy as np
import simplejpeg

from shelfsight.core.geometry import areas, as_boxes
from shelfsight.core.messages import to_box_messages, to_matrix, to_rows
from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_ms
from shelfsight.detect.changes import find_changes
from shelfsight.detect.detector import Detector
from shelfsight.detect.photo import Photo
from shelfsight.detect.scan import Scan
from shelfsight.runtime.cache_entry import CacheEntry
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.reuse_pb2 import KeptScan, KeptScans

_MOST_CHANGED_SHARE = 0.5
_PICTURE_SHARE = 0.7
"""Of the detector's scale, which leaves a pack about 38 pixels across. Raising it notices smaller print."""
_JPEG_QUALITY = 93
"""Much lower, and the kept picture's own flaws would count as changes."""


class ScanCache:
    def __init__(self, blobs: Blobs, full_pass_every: int) -> None:
        self._blobs = blobs
        self._full_pass_every = full_pass_every

    def scans(self, detector: Detector, event: Event, photo: Photo) -> list[Scan]:
        """Also tells the frame which one it follows, and what has changed since. A repeat gets the same answer."""
        entry = CacheEntry(self._blobs, f"reuse/{event.camera}/scans", KeptScans)
        frame, kept = event.frame, entry.value
        if to_ms(frame.captured_at) < kept.captured_ms:
            return detector.scan(photo)
        conditions = f"{event.bundle.detector} {event.bundle.regions} {photo.width} {photo.height}"
        if (kept.frame_id, kept.conditions) != (frame.id, conditions):
            is_usable = kept.conditions == conditions and kept.frames_since_full_pass + 1 < self._full_pass_every
            kept = (is_usable and _followed(kept, detector, photo)) or _kept(detector.scan(photo), photo)
            kept.frame_id, kept.captured_ms, kept.conditions = frame.id, to_ms(frame.captured_at), conditions
            entry.replace(kept)
        frame.follows = kept.follows
        frame.changes.extend(kept.changes)
        return _scans(kept)


def _followed(kept: KeptScans, detector: Detector, photo: Photo) -> KeptScans | None:
    """None if a full pass would do better."""
    scans = _scans(kept)
    try:
        before = simplejpeg.decode_jpeg(kept.picture)
    except ValueError:
        return None
    scale = _picture_scale(scans)
    if before.shape != photo.at(scale).shape:
        return None
    changes = find_changes(before, photo.at(scale)) / photo.factors(scale)
    if areas(changes).sum() > _MOST_CHANGED_SHARE * photo.width * photo.height:
        return None
    following = _kept(detector.scan_changes(photo, scans, changes), photo)
    following.follows, following.frames_since_full_pass = kept.frame_id, kept.frames_since_full_pass + 1
    following.changes.extend(to_box_messages(changes))
    return following


def _picture_scale(scans: list[Scan]) -> float:
    return min(1, _PICTURE_SHARE * scans[1].scale)


def _kept(scans: list[Scan], photo: Photo) -> KeptScans:
    picture = simplejpeg.encode_jpeg(photo.at(_picture_scale(scans)), _JPEG_QUALITY, colorsubsampling="444")
    kept = KeptScans(picture=picture)
    for scan in scans:
        one = kept.scans.add(scale=scan.scale, boxes=scan.boxes.ravel().tolist(), scores=scan.scores.tolist())
        if scan.regions is not None:
            one.regions.CopyFrom(to_matrix(np.vstack(list(scan.regions))))
    return kept


def _scans(kept: KeptScans) -> list[Scan]:
    def scan(one: KeptScan) -> Scan:
        regions = to_rows(one.regions).reshape(2, -1, one.regions.columns) if one.HasField("regions") else None
        return Scan(one.scale, as_boxes(one.boxes), np.array(one.scores, np.float32), regions)

    return [scan(one) for one in kept.scans]
