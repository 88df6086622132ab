"""The events after which tracks cannot simply be carried on."""

import numpy as np

from shelfsight.core.geometry import pair_boxes
from shelfsight.core.times import to_ms
from shelfsight.tracking.sightings import Sightings
from shelfsight.tracking.tracks import boxes_of, held_for, keep_only, set_vectors
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.shelf_pb2 import Cause
from shelfsight.v1.state_pb2 import Tracks
from shelfsight.vision.regions import OUTSIDE, regions_of

_LEAST_OVERLAP = 0.5


def cut_off(memory: Tracks, frame: Frame) -> dict[str, Cause.ValueType]:
    """Drops the tracks of an old view, of a rearranged shelf, and outside the outlines. Returns each shelf's cause."""
    if memory.placed.id and memory.placed.placement.view_id != frame.placement.view_id:
        memory.CopyFrom(Tracks(observed_ms=memory.observed_ms))
    earlier = {region.shelf: region for region in memory.placed.regions}
    causes = {}
    for region in frame.regions:
        if region.shelf not in earlier or earlier[region.shelf].polygon != region.polygon:
            causes[region.shelf] = shelf_pb2.CAUSE_NEW_VIEW
        elif earlier[region.shelf].rearranged_at != region.rearranged_at:
            causes[region.shelf] = shelf_pb2.CAUSE_REARRANGED
    kept, rearranged_ms = [], [to_ms(region.rearranged_at) for region in frame.regions]
    for track, number in zip(memory.tracks, regions_of(boxes_of(memory.tracks), frame.regions).tolist(), strict=True):
        kept.append(number != OUTSIDE and track.first_seen_ms >= rearranged_ms[number])
        if kept[-1]:
            track.shelf = frame.regions[number].shelf
    keep_only(memory, kept)
    return causes


def change_embedder(memory: Tracks, frame: Frame) -> None:
    """Old vectors cannot be compared with new ones, so each track starts again from the facing in its place.

    A track with no facing keeps its name and a vector of zeros, which is like nothing.
    """
    seen = Sightings.of(frame)
    facings = pair_boxes(boxes_of(memory.tracks), seen.boxes, _LEAST_OVERLAP)
    vectors = np.zeros((len(memory.tracks), seen.vectors.shape[1]))
    for position, track in enumerate(memory.tracks):
        facing, track.sightings = facings.get(position), 0
        track.ClearField("labelled_vector")
        candidates = () if facing is None else frame.facings[facing].product.candidates[:2]
        if facing is not None and held_for(track) in ("", *(candidate.product_id for candidate in candidates)):
            vectors[position] = seen.vectors[facing]
    set_vectors(memory.tracks, vectors)
