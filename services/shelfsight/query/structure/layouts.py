"""Spots as a layout: rows of positions, each judged against what belongs there."""

from collections.abc import Iterator, Sequence

import numpy as np

from shelfsight.core.geometry import sizes
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.recognition import Recognition
from shelfsight.core.rows import find_rows, levels_of
from shelfsight.core.updates import copied
from shelfsight.query.structure.learning import learn, learn_first_sight, learn_labels
from shelfsight.query.structure.sight import Sight
from shelfsight.query.structure.spots import facings_in, follow_spots, split
from shelfsight.v1 import layout_pb2
from shelfsight.v1.layout_pb2 import Layout, Position
from shelfsight.v1.review_pb2 import Spot


def survey(spots: Sequence[Spot], sight: Sight, *, has_planogram: bool = False) -> tuple[list[Spot], Layout]:
    """Edits the spots. Returns those that there are after this sight, and the layout by the shelf's own history."""
    learn_labels(spots, sight)
    is_first, spots, frame = not spots, follow_spots(spots, sight), sight.frame
    if is_first:
        learn_first_sight(spots, sight)
    layout = Layout(frame_id=frame.id, captured_at=frame.captured_at, width=frame.width, height=frame.height)
    boxes = to_boxes(spot.position.box for spot in spots)
    bare = np.array([spot.position.standing == layout_pb2.STANDING_EMPTY for spot in spots], bool)
    # A gap reaches up to the next shelf, which would otherwise seem to rest on it.
    boxes[bare, 1] += sizes(boxes[bare])[:, 1] * 0.3
    for members in find_rows(boxes):
        levels = levels_of(boxes[members])
        row = [spots[member] for member in members[np.argsort(levels, kind="stable")]]
        learn(row, sight, has_planogram=has_planogram)
        for spot, level in zip(row, sorted(levels.tolist()), strict=True):
            spot.position.level = level
            judge(spot.position)
        layout.rows.add(positions=[spot.position for spot in row])
    return spots, layout


def layout_of_photo(recognition: Recognition) -> tuple[Sight, Layout]:
    sight = Sight.of_photo(recognition)
    return sight, survey([], sight)[1]


def judge(position: Position) -> None:
    if position.product_id:
        is_right = position.expected_product_id in ("", position.product_id)
        position.standing = layout_pb2.STANDING_RIGHT if is_right else layout_pb2.STANDING_WRONG


def positions_of(layout: Layout) -> Iterator[Position]:
    return (position for row in layout.rows for position in row.positions)


def unseen(layout: Layout) -> Layout:
    """What a bad frame leaves of it."""
    layout = copied(layout)
    for position in positions_of(layout):
        position.hidden = True
    return layout


def with_unseen_room(board: Sequence[Position], sight: Sight) -> list[Position]:
    """A row's lowest level, with hidden positions wherever there is room that has shown neither pack nor shelf."""
    boxes = to_boxes(position.box for position in board)
    if not len(boxes):
        return []
    pitch, filled = float(np.median(sizes(boxes)[:, 0])), []
    rights = np.maximum.accumulate(boxes[:, 2])
    for number, (left, right) in enumerate(zip((0, *rights), (*boxes[:, 0], sight.frame.width), strict=True)):
        if facings_in(right - left, pitch):
            beside = boxes[min(number, len(boxes) - 1)]
            room = split(np.array([left, beside[1], right, beside[3]]), pitch)
            if number in (0, len(boxes)):
                room = room[sight.blocks(room)]
            filled += [Position(box=box, hidden=True) for box in to_box_messages(room)]
        filled += board[number : number + 1]
    return filled
