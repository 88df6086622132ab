"""What differs between two states of a shelf, and why."""

from shelfsight.core.geometry import best_ious, pair_boxes
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import digest
from shelfsight.v1 import shelf_pb2
from shelfsight.v1.events_pb2 import ShelfUpdate
from shelfsight.v1.shelf_pb2 import Cause, Change, ChangeKind, Place, ShelfState

_SAME_PLACE_IOU = 0.15
_DUPLICATE_IOU = 0.3


def changes_between(before: ShelfState, update: ShelfUpdate, event_id: str) -> list[Change]:
    """A place that is merely hidden, or refilled with the same product, has not changed."""
    after = update.state
    cause = update.cause if before.camera == after.camera else shelf_pb2.CAUSE_NEW_VIEW
    old, new = ({place.track_id: place for place in state.places} for state in (before, after))
    gone = [place for place in before.places if place.track_id not in new]
    come = [place for place in after.places if place.track_id not in old]
    come_boxes, gone_boxes = (to_boxes(place.box for place in places) for places in (come, gone))
    replaced = {come[i].track_id: gone[j] for i, j in pair_boxes(come_boxes, gone_boxes, _SAME_PLACE_IOU).items()}

    def change(kind: ChangeKind.ValueType, why: Cause.ValueType, now: Place | None, was: Place | None) -> Change:
        place = now or was
        assert place is not None
        return Change(
            id=digest(event_id, after.shelf, place.track_id),
            shelf=after.shelf,
            kind=kind,
            cause=why,
            track_id=place.track_id,
            box=place.box,
            product_id=(now and now.product_id) or None,
            previous_product_id=(was and was.product_id) or None,
            frame_id=after.frame_id,
            captured_at=after.captured_at,
        )

    changes = []
    for place in after.places:
        was = old.get(place.track_id) or replaced.get(place.track_id)
        if was is None:
            changes.append(change(shelf_pb2.CHANGE_KIND_APPEARED, cause, place, None))
        elif was.product_id != place.product_id and was.track_id != place.track_id:
            changes.append(change(shelf_pb2.CHANGE_KIND_REPLACED, cause, place, was))
        elif was.product_id != place.product_id:
            why = cause if cause == shelf_pb2.CAUSE_LABEL else shelf_pb2.CAUSE_EVIDENCE
            changes.append(change(shelf_pb2.CHANGE_KIND_RENAMED, why, place, was))
    succeeded = {place.track_id for place in replaced.values()}
    stayed = to_boxes(place.box for place in after.places if place.track_id in old)
    duplicates = best_ious(gone_boxes, stayed) > _DUPLICATE_IOU
    for place, is_duplicate in zip(gone, duplicates, strict=True):
        if place.track_id in update.lost_track_ids:
            changes.append(change(shelf_pb2.CHANGE_KIND_GONE, shelf_pb2.CAUSE_OUT_OF_SIGHT, None, place))
        elif place.track_id not in succeeded:
            why = shelf_pb2.CAUSE_EVIDENCE if is_duplicate and cause == shelf_pb2.CAUSE_SEEN else cause
            changes.append(change(shelf_pb2.CHANGE_KIND_GONE, why, None, place))
    return changes
