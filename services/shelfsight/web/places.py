"""A frame's facings, with the labels that have since been confirmed on it."""

from dataclasses import dataclass

from shelfsight.core.geometry import best_ious, pair_boxes
from shelfsight.core.messages import facing_boxes, to_boxes
from shelfsight.core.recognition import Box
from shelfsight.v1.events_pb2 import Facing, Frame
from shelfsight.v1.records_pb2 import Label, Labelling
from shelfsight.web.shapes import corners

_SAME_PACK_IOU = 0.4


@dataclass(frozen=True)
class Place:
    """`facing` is empty where a labeller drew a box that the system had missed."""

    facing: Facing
    label: Label | None = None

    @property
    def box(self) -> Box:
        return corners((self.label or self.facing.product).box)

    @property
    def product_id(self) -> str | None:
        return (self.label or self.facing.product).product_id or None


def places_in(frame: Frame, labelling: Labelling) -> list[Place]:
    """The labels, and the system's own answers wherever a partial labelling says nothing."""
    confirmed, found = to_boxes(label.box for label in labelling.labels), facing_boxes(frame)
    beneath = {label: frame.facings[facing] for label, facing in pair_boxes(confirmed, found, _SAME_PACK_IOU).items()}
    places = [Place(beneath.get(position, Facing()), label) for position, label in enumerate(labelling.labels)]
    if not labelling.fully_labelled:
        overlaps = zip(frame.facings, best_ious(found, confirmed), strict=True)
        places += [Place(facing) for facing, overlap in overlaps if overlap < _SAME_PACK_IOU]
    return places
