"""Lays a labelling, which comes hours after its frame, on the tracks that have not been broken since."""

from collections.abc import Sequence

import numpy as np

from shelfsight.core.geometry import overlaps, warped
from shelfsight.core.messages import to_boxes, to_rows
from shelfsight.core.names import digest
from shelfsight.core.pairs import best_pairs, marked
from shelfsight.core.times import to_ms
from shelfsight.core.vectors import unit
from shelfsight.tracking.tracks import boxes_of, keep_only, set_vectors, vectors_of
from shelfsight.v1.events_pb2 import LabellingUpdate
from shelfsight.v1.records_pb2 import Label
from shelfsight.v1.state_pb2 import Anchor, Track, Tracks
from shelfsight.vision.regions import OUTSIDE, regions_of

_LEAST_OVERLAP = 0.5
_LEAST_LIKENESS = 0.5
_MOST_ANCHORS = 4


def apply_labelling(memory: Tracks, update: LabellingUpdate, *, comparable: bool) -> None:
    """`comparable` says that the update's vectors and the tracks' come from one embedder."""
    labelling = update.labelling
    labels = {label.id: label for label in labelling.labels}
    held = _revise_anchors(memory, labelling.id, labels)
    for track in memory.tracks:
        if track.guess in update.forgotten_products:
            track.guess, track.confidence = "", 0
        if track.verdict.product_id in update.forgotten_products:
            track.ClearField("verdict")
    memory.unsettled |= labelling.revision > 1
    if labels and update.HasField("placement") and memory.placed.placement.view_id in ("", update.placement.view_id):
        fresh = [position for position, label in enumerate(labelling.labels) if label.id not in held]
        _lay(memory, update, fresh, comparable=comparable)


def _revise_anchors(memory: Tracks, labelling_id: str, labels: dict[str, Label]) -> set[str]:
    """A corrected label renames its track, and a removed one lets go. Returns the labels that hold a track."""
    held, kept = set(), []
    for track in memory.tracks:
        born_of_withdrawn = False
        for anchor in [anchor for anchor in track.anchors if anchor.labelling_id == labelling_id]:
            if label := labels.get(anchor.label_id):
                if (anchor.product_id, anchor.checked) != (label.product_id, label.checked):
                    anchor.product_id, anchor.checked = label.product_id, label.checked
                    _obey(track, anchor, memory)
                held.add(anchor.label_id)
            else:
                track.ClearField("verdict")
                born_of_withdrawn = track.id == digest(anchor.label_id)
                track.anchors.remove(anchor)
        kept.append(bool(track.anchors) or not born_of_withdrawn)
    keep_only(memory, kept)
    return held


def _lay(memory: Tracks, update: LabellingUpdate, positions: Sequence[int], *, comparable: bool) -> None:
    labelling, tracks = update.labelling, list(memory.tracks)
    labels = [labelling.labels[position] for position in positions]
    captured_ms, vectors = to_ms(labelling.captured_at), to_rows(update.vectors)[list(positions)]
    boxes = warped(to_boxes(label.box for label in labels), update.placement.to_view)
    rows, columns, ious = overlaps(boxes, boxes_of(tracks), _LEAST_OVERLAP)
    has_track = marked(rows, len(labels))
    fits = np.array([_has_stayed_since(track, captured_ms) for track in tracks], bool)[columns]
    if comparable:
        fits &= np.vecdot(vectors[rows], unit(vectors_of(tracks, vectors.shape[1]))[columns]) >= _LEAST_LIKENESS
    rows, columns = rows[fits], columns[fits]
    holders = {rows[pair]: columns[pair] for pair in best_pairs(rows, columns, ious[fits])}
    is_latest = captured_ms == to_ms(memory.placed.captured_at)

    for position, (label, region) in enumerate(zip(labels, regions_of(boxes, update.regions).tolist(), strict=True)):
        if region == OUTSIDE:
            continue
        if position in holders:
            track = tracks[holders[position]]
        elif comparable and not has_track[position]:
            # The detector missed it. It joins the shelf when a later frame shows that it is still there.
            track = memory.tracks.add(id=digest(label.id), shelf=update.regions[region].shelf, sightings=1)
            track.first_seen_ms = track.last_seen_ms = track.unbroken_since_ms = captured_ms
            set_vectors([track], vectors[[position]])
        else:
            continue
        track.confirmed |= is_latest
        track.box[:] = boxes[position].tolist()
        anchor = Anchor(labelling_id=labelling.id, label_id=label.id, product_id=label.product_id)
        anchor.captured_ms, anchor.checked = captured_ms, label.checked
        _obey(track, anchor, memory)
        _hold(track, anchor)


def _has_stayed_since(track: Track, at_ms: int) -> bool:
    left_ms, back_ms = track.away_ms or (0, 0)
    return track.unbroken_since_ms <= at_ms and (track.confirmed or not track.misses) and not left_ms < at_ms < back_ms


def _obey(track: Track, anchor: Anchor, memory: Tracks) -> None:
    anchor.given_ms = max(anchor.captured_ms, to_ms(memory.latest.captured_at))
    track.ClearField("verdict")


def _hold(track: Track, anchor: Anchor) -> None:
    anchors = sorted([*track.anchors, anchor], key=lambda one: one.captured_ms)[-_MOST_ANCHORS:]
    if anchors[-1] is anchor:
        track.labelled_vector = track.vector
    track.MergeFrom(Track(anchors=anchors))
    del track.anchors[: -len(anchors)]
