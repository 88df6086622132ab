"""A camera's tracks as the states of its shelves."""

from collections.abc import Sequence

import numpy as np

from shelfsight.core.geometry import covered_shares, reading_order, warped
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.times import to_ms, to_timestamp
from shelfsight.tracking.tracks import boxes_of, confidence_of, in_photo, label_of, name_of
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.shelf_pb2 import Gap, Place, ShelfState
from shelfsight.v1.state_pb2 import Tracks
from shelfsight.vision.regions import regions_of

_COVERED_SHARE = 0.3


def carry_gaps(memory: Tracks, frame: Frame) -> None:
    """A gap behind an obstruction is still a gap. Call it before `memory.placed` becomes this frame."""
    seen = to_boxes(frame.gaps)
    gaps = [Gap(box=box) for box in frame.gaps]
    if memory.gaps:
        old = in_photo(warped(to_boxes(gap.box for gap in memory.gaps), memory.placed.placement.to_view), frame)
        showing = np.vstack([seen, to_boxes(facing.product.box for facing in frame.facings)])
        hidden = covered_shares(old, to_boxes(frame.obstructions)) > _COVERED_SHARE
        hidden &= covered_shares(old, showing) < _COVERED_SHARE
        gaps += [Gap(box=box, hidden=True) for box in to_box_messages(old[hidden])]
    del memory.gaps[:]
    memory.gaps.extend(gaps)


def present_states(memory: Tracks, camera: str) -> list[ShelfState]:
    placed, latest_ms = memory.placed, to_ms(memory.latest.captured_at)
    states = {region.shelf: _bare_state(memory.latest, camera, region.shelf) for region in memory.latest.regions}
    if not placed.id:
        return list(states.values())
    for state in states.values():
        state.width, state.height = placed.width, placed.height
        if memory.observed_ms:
            state.observed_at.CopyFrom(to_timestamp(memory.observed_ms))
    tracks = [track for track in memory.tracks if track.confirmed and track.shelf in states]
    boxes = in_photo(boxes_of(tracks), placed)
    messages = to_box_messages(boxes)
    for position in reading_order(boxes):
        track = tracks[position]
        states[track.shelf].places.add(
            track_id=track.id,
            box=messages[position],
            product_id=name_of(track) or None,
            confidence=confidence_of(track),
            hidden=track.last_seen_ms < latest_ms,
            first_seen=to_timestamp(track.first_seen_ms),
            last_seen=to_timestamp(track.last_seen_ms),
            label_id=label_of(track),
        )
    unseen = placed.id != memory.latest.id
    _share_out([Gap(box=gap.box, hidden=gap.hidden or unseen) for gap in memory.gaps], placed, states)
    return list(states.values())


def past_states(frame: Frame, camera: str) -> list[ShelfState]:
    """From a late frame alone, which has no tracks to go by."""
    states = {region.shelf: _bare_state(frame, camera, region.shelf) for region in frame.regions}
    for facing in frame.facings:
        product = facing.product
        place = Place(box=product.box, product_id=product.product_id or None, confidence=product.confidence)
        states[frame.regions[facing.region].shelf].places.append(place)
    return list(states.values())


def _bare_state(frame: Frame, camera: str, shelf: str) -> ShelfState:
    return ShelfState(
        shelf=shelf, camera=camera, frame_id=frame.id, captured_at=frame.captured_at, quality=frame.quality
    )


def _share_out(gaps: Sequence[Gap], frame: Frame, states: dict[str, ShelfState]) -> None:
    regions = regions_of(warped(to_boxes(gap.box for gap in gaps), frame.placement.to_view), frame.regions)
    for number, region in enumerate(frame.regions):
        if region.shelf in states:
            states[region.shelf].gaps.extend(gap for gap, own in zip(gaps, regions, strict=True) if own == number)
