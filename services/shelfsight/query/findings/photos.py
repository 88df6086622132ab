"""The picture that goes with a task."""

import cv2

from shelfsight.core.geometry import whole_box
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import Address
from shelfsight.query.results import Results
from shelfsight.records.frames import FrameRef, Frames
from shelfsight.v1.findings_pb2 import Finding
from shelfsight.v1.shelf_pb2 import QUALITY_FROZEN, QUALITY_MOVED, QUALITY_OK
from shelfsight.vision.blur import with_people_blurred
from shelfsight.vision.crops import scaled
from shelfsight.vision.drawing import draw_marks
from shelfsight.vision.photos import decode_photo

_LONGEST_SIDE_PX = 1600


def photo_of(finding: Finding, results: Results, frames: Frames) -> bytes:
    """A JPEG. Nobody was looked for in a bad frame, so all of that is blurred."""
    frame = results.get(finding.camera, finding.frame_id).frame
    pixels = decode_photo(frames.photo(FrameRef.parse(Address.parse(finding.camera), frame.id)), frame.id)
    scale = min(1, _LONGEST_SIDE_PX / max(pixels.shape))
    pixels = scaled(pixels, scale)
    was_read = frame.quality in (QUALITY_OK, QUALITY_FROZEN, QUALITY_MOVED)
    picture = with_people_blurred(pixels, to_boxes(frame.obstructions) * scale if was_read else whole_box(pixels))
    draw_marks(picture, to_boxes(finding.boxes) * scale)
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
