"""A camera's confirmed labels of the last 30 days, in view pixels."""

from shelfsight.core.geometry import warped
from shelfsight.core.messages import to_boxes
from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.v1.events_pb2 import Frame, LabellingUpdate
from shelfsight.v1.state_pb2 import LabelHistory, PlacedLabelling

WINDOW_MS = 30 * DAY_MS


def remember(history: LabelHistory, update: LabellingUpdate) -> None:
    """A removed labelling stays, with no labels, so that an older revision of it cannot come back."""
    labelling = update.labelling
    if any(old.id == labelling.id and old.revision > labelling.revision for old in history.labellings):
        return
    placed = PlacedLabelling(id=labelling.id, revision=labelling.revision, captured_ms=to_ms(labelling.captured_at))
    if update.HasField("placement"):
        placed.view_id = update.placement.view_id
        boxes = warped(to_boxes(label.box for label in labelling.labels), update.placement.to_view)
        placed.boxes.extend(boxes.ravel().tolist())
        placed.product_ids.extend(label.product_id for label in labelling.labels)
    others = [old for old in history.labellings if old.id != labelling.id]
    ordered = sorted([placed, *others], key=lambda one: (-one.captured_ms, one.id))
    newest_ms = next((one.captured_ms for one in ordered if one.product_ids), 0)
    history.CopyFrom(LabelHistory(labellings=[one for one in ordered if one.captured_ms >= newest_ms - WINDOW_MS]))


def labellings_before(history: LabelHistory, frame: Frame) -> list[PlacedLabelling]:
    """Those that may say something of this frame, newest first. Its own is not among them."""
    now_ms = to_ms(frame.captured_at)
    return [
        one
        for one in history.labellings
        if one.product_ids and one.view_id == frame.placement.view_id and 0 < now_ms - one.captured_ms <= WINDOW_MS
    ]
