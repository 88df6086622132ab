"""A camera's view: the fixed ground on which its nudged photos, its labels and its shelves' outlines are laid."""

import numpy as np

from shelfsight.core.geometry import as_boxes, best_ious, clipped, sizes, warped, warped_points
from shelfsight.core.label_history import labellings_before
from shelfsight.core.messages import to_box_messages
from shelfsight.core.names import Address, digest
from shelfsight.core.times import to_timestamp
from shelfsight.ingest.alignment import line_up
from shelfsight.records.stores import last_rearranged_ms, outlines_in_force
from shelfsight.v1.events_pb2 import Frame, Placement, Region
from shelfsight.v1.records_pb2 import Store
from shelfsight.v1.state_pb2 import CameraView, Landmarks

_STALE_AGREEMENT = 0.15
"""Below it, the photo becomes the one that others are lined up with. Each such step adds a little error."""
_RECENT_LABELLINGS = 3


def locate(view: CameraView, landmarks: Landmarks) -> Placement | None:
    """For a photo from the past, which teaches the view nothing."""
    return _placed(view, landmarks)[0]


def follow(view: CameraView, landmarks: Landmarks, photo_id: str) -> Placement | None:
    """For the newest photo. One that fits nothing gets no place; a second that fits it starts a new view."""
    placement, agreement = _placed(view, landmarks)
    if not placement:
        if view.HasField("placement") and not line_up(landmarks, view.strange):
            view.strange.CopyFrom(landmarks)
            return None
        placement = Placement(view_id=digest(photo_id), to_view=np.eye(3).ravel().tolist())
        view.pinned_outlines.clear()
        view.ClearField("usual_sharpness")
    view.ClearField("strange")
    if agreement < _STALE_AGREEMENT:
        view.landmarks.CopyFrom(landmarks)
        view.placement.CopyFrom(placement)
    return placement


def regions_at(
    view: CameraView, store: Store, camera: Address, at_ms: int, size: tuple[int, int], placement: Placement | None
) -> list[Region]:
    """An outline is pinned to the view by the first photo that it applies to, and from then on follows nudges."""
    regions = []
    for outline in outlines_in_force(store, camera.name, at_ms):
        region = Region(shelf=f"{camera.store_id}/{outline.shelf}")
        if outline.polygon:
            points, name = np.reshape(outline.polygon, (-1, 2)) * size, digest(outline.SerializeToString())
            if placement and name not in view.pinned_outlines:
                view.pinned_outlines[name].polygon.extend(warped_points(points, placement.to_view).ravel().tolist())
            region.polygon.extend(view.pinned_outlines[name].polygon if placement else points.ravel().tolist())
        region.rearranged_at.CopyFrom(to_timestamp(last_rearranged_ms(store, outline.shelf, at_ms)))
        regions.append(region)
    return regions


def add_labelled_places(view: CameraView, frame: Frame) -> None:
    """So that detect looks where a person saw a product, and search scores what they named."""
    labellings = labellings_before(view.labels, frame)
    frame.labelled_products.extend(sorted({name for labelling in labellings for name in labelling.product_ids}))
    places = as_boxes([])
    # Counted in labels, so that a few answers to the review queue do not push out a whole frame's.
    counts = np.array([len(labelling.product_ids) for labelling in labellings], int)
    is_recent = counts.cumsum() <= _RECENT_LABELLINGS * counts.max(initial=0)
    for labelling in labellings[: is_recent.sum()]:
        boxes = as_boxes(labelling.boxes)
        places = np.vstack([places, boxes[best_ious(boxes, places) < 0.1]])
    places = warped(places, np.linalg.inv(np.reshape(frame.placement.to_view, (3, 3))))
    inside = clipped(places, frame.width, frame.height)
    frame.labelled_places.extend(to_box_messages(inside[(sizes(inside) > sizes(places) / 2).all(1)]))


def _placed(view: CameraView, landmarks: Landmarks) -> tuple[Placement | None, float]:
    fit = line_up(landmarks, view.landmarks)
    if fit is None:
        return None, 0
    to_view = np.reshape(view.placement.to_view, (3, 3)) @ fit.homography
    return Placement(view_id=view.placement.view_id, to_view=to_view.ravel().tolist()), fit.agreement
