"""Lines a photo up with an earlier one from the same camera."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice, zip_longest

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.core.geometry import warped_points
from shelfsight.v1.state_pb2 import Landmarks
from shelfsight.vision.crops import scaled

_SPAN_PX = 640
_CANDIDATE_CORNERS, _CORNERS = 8000, 1000
_CELL_PX = 64
_DESCRIPTOR_BYTES = 32
_TOLERANCE_PX = 2.5
_LEAST_AGREEING = 20
_LEAST_SPREAD = 0.08
"""Of the photo, that agreeing corners must span. A run of packs that has been moved agrees with itself too."""
_SLIGHT_SHIFT = 4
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
    orb = cv2.ORB.create(_CANDIDATE_CORNERS, nlevels=3, edgeThreshold=16, scoreType=cv2.ORB_FAST_SCORE)
    cells: dict[tuple[float, float], list[cv2.KeyPoint]] = defaultdict(list)
    for corner in sorted(orb.detect(even), key=lambda corner: -corner.response):
        cells[corner.pt[0] // _CELL_PX, corner.pt[1] // _CELL_PX].append(corner)
    # The best of every part in turn, or a trolley's mesh would take them all.
    spread = (corner for turn in zip_longest(*cells.values()) for corner in turn if corner)
    corners, descriptors = orb.compute(even, list(islice(spread, _CORNERS)))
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
    if best is None:
        best = still
    elif agreeing(still).sum() >= _STILL_SHARE * agreeing(best).sum():
        apart = np.linalg.norm(warped_points(here, best) - warped_points(here, still), axis=1)
        best = still if apart.max() > _SLIGHT_SHIFT * tolerance else best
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
