"""Lines a photo up with an earlier one from the same camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.core.geometry import warped_points
from shelfsight.v1.state_pb2 import Landmarks
from shelfsight.vision.crops import scaled

_SPAN_PX = 640
_CORNERS = 1000
_DESCRIPTOR_BYTES = 32
_TOLERANCE_PX = 2.5
_LEAST_AGREEING = 20
_LEAST_SPREAD = 0.12
"""Of the photo, that agreeing corners must span. A run of packs that has been moved agrees with itself too."""
_STILL_SHARE = 0.5
"""Of the best fit's corners. If as many agree that nothing moved, then it was packs that moved, and not the camera."""


@dataclass(frozen=True)
class Fit:
    """`agreement` is the share of the earlier photo's corners that were found again."""

    homography: Array
    agreement: float


def small_grey(pixels: Pixels) -> Array:
    return cv2.cvtColor(scaled(pixels, _SPAN_PX / max(pixels.shape)), cv2.COLOR_RGB2GRAY)


def find_landmarks(grey: Array, span_px: int) -> Landmarks:
    even = cv2.createCLAHE(3, (4, 4)).apply(grey)
    corners, descriptors = cv2.ORB.create(_CORNERS, nlevels=3, edgeThreshold=16).detectAndCompute(even, None)
    points = (np.array([corner.pt for corner in corners]) + 0.5) * span_px / _SPAN_PX
    return Landmarks(
        points=points.ravel().tolist(), descriptors=descriptors.tobytes() if corners else b"", span_px=span_px
    )


def line_up(photo: Landmarks, earlier: Landmarks) -> Fit | None:
    """From the photo's pixels to the earlier one's. None if they do not show the same scene."""
    if min(len(photo.points), len(earlier.points)) < 2 * _LEAST_AGREEING:
        return None
    descriptors = (np.frombuffer(one.descriptors, np.uint8).reshape(-1, _DESCRIPTOR_BYTES) for one in (photo, earlier))
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(*descriptors)
    if len(matches) < _LEAST_AGREEING:
        return None
    here = np.reshape(photo.points, (-1, 2))[[match.queryIdx for match in matches]]
    there = np.reshape(earlier.points, (-1, 2))[[match.trainIdx for match in matches]]
    tolerance = _TOLERANCE_PX * earlier.span_px / _SPAN_PX
    zoom = earlier.span_px / photo.span_px
    still = np.diag([zoom, zoom, 1])

    def agreeing(homography: Array) -> Array:
        return np.asarray(np.linalg.norm(warped_points(here, homography) - there, axis=1) < tolerance)

    best, _ = cv2.findHomography(here, there, cv2.USAC_ACCURATE, tolerance)
    if best is None or agreeing(still).sum() >= _STILL_SHARE * agreeing(best).sum():
        best = still
    agreed = there[agreeing(best)].astype(np.float32)
    if len(agreed) < _LEAST_AGREEING or not _is_plausible(best, photo.span_px, zoom):
        return None
    whole = np.ptp(np.reshape(earlier.points, (-1, 2)), axis=0).prod()
    if cv2.contourArea(cv2.convexHull(agreed)) < _LEAST_SPREAD * whole:
        return None
    return Fit(best, 2 * len(agreed) / len(earlier.points))


def _is_plausible(homography: Array, span_px: int, zoom: float) -> bool:
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * span_px
    seen = warped_points(square, homography)
    return bool(cv2.isContourConvex(seen) and 1 / 4 < cv2.contourArea(seen, True) / (span_px * zoom) ** 2 < 4)
