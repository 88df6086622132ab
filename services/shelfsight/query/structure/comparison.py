"""Compares a layout with a planogram. Rows are aligned as sequences, so one missing facing does not shift the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.updates import copied
from shelfsight.query.structure.alignment import align
from shelfsight.query.structure.intruders import resembles
from shelfsight.query.structure.layouts import judge, with_unseen_room
from shelfsight.query.structure.sight import Sight
from shelfsight.query.structure.spots import split
from shelfsight.v1.layout_pb2 import (
    STANDING_EMPTY,
    STANDING_EXTRA,
    STANDING_MISSING,
    STANDING_UNKNOWN,
    Layout,
    PlannedRow,
    Planogram,
    Position,
    Row,
)

_RIGHT_GAIN, _LOOK_ALIKE_GAIN, _WRONG_GAIN = 2, 1.5, 0.95
_NAMELESS_GAINS = {STANDING_EMPTY: 1.2, STANDING_UNKNOWN: 1.1}
_HISTORY_GAIN = 0.5


def compare(layout: Layout, planogram: Planogram, sight: Sight) -> Layout:
    """A planned row that the photo does not show is hidden, and a row that is not planned is left as it is."""
    compared = copied(layout)
    compared.planogram_version = planogram.version
    del compared.rows[:]
    wanted = [Counter(one.product_id for one in row.positions) for row in planogram.rows]
    there = [Counter(one.product_id or one.expected_product_id for one in row.positions) for row in layout.rows]
    gains = [[_likeness(planned, seen) for seen in there] for planned in wanted]
    for planned, seen in align(np.reshape(gains, (len(planogram.rows), len(layout.rows)))):
        if planned is None:
            assert seen is not None
            compared.rows.append(layout.rows[seen])
        else:
            row = Row() if seen is None else copied(layout.rows[seen])
            compared.rows.add(positions=_compare_row(planogram.rows[planned], row, sight))
    return compared


def _likeness(wanted: Counter[str], there: Counter[str]) -> float:
    return (wanted & there).total() + 0.1 * min(wanted.total(), there.total())


def _compare_row(planned: PlannedRow, row: Row, sight: Sight) -> Iterator[Position]:
    for level in sorted({one.level for one in planned.positions} | {one.level for one in row.positions}):
        wanted = [one.product_id for one in planned.positions if one.level == level]
        there = [one for one in row.positions if one.level == level]
        # Bare shelf cannot show on top of a pile, so a pack that is not found there is only unseen.
        is_board = level == 0 and bool(there)
        positions = list(_compare_level(wanted, with_unseen_room(there, sight) if is_board else there))
        _widen_gaps(positions)
        for position in positions:
            position.level = level
            position.hidden |= position.standing == STANDING_MISSING and not is_board
        yield from positions


def _compare_level(wanted: Sequence[str], there: Sequence[Position]) -> Iterator[Position]:
    columns = {name: number for number, name in enumerate(dict.fromkeys(wanted))}
    gains = np.empty((len(columns), len(there)))
    for column, position in zip(gains.T, there, strict=True):
        column[:] = _WRONG_GAIN if position.product_id else _NAMELESS_GAINS.get(position.standing, 1)
        for name in position.shortfalls:
            if name in columns and resembles(position, name):
                column[columns[name]] = _LOOK_ALIKE_GAIN
        if position.product_id in columns:
            column[columns[position.product_id]] = _RIGHT_GAIN
        if position.expected_product_id in columns:
            column[columns[position.expected_product_id]] += _HISTORY_GAIN
    for planned, seen in align(gains[[columns[name] for name in wanted]]):
        position = Position(standing=STANDING_MISSING) if seen is None else there[seen]
        if planned is not None:
            position.expected_product_id, position.planned = wanted[planned], True
            judge(position)
            yield position
        elif position.standing:
            position.expected_product_id = ""
            if position.product_id:
                position.standing = STANDING_EXTRA
            yield position


def _widen_gaps(positions: Sequence[Position]) -> None:
    """A gap was divided at its neighbours' width. If the planogram has more facings there, they share it."""
    for is_vacant, group in groupby(positions, key=lambda one: one.standing in (STANDING_EMPTY, STANDING_MISSING)):
        run = list(group)
        bare = [one for one in run if one.standing == STANDING_EMPTY]
        if is_vacant and len(bare) < len(run) <= 2 * len(bare):
            boxes, seen = to_boxes(one.box for one in bare), copied(bare[0])
            whole = np.append(boxes[:, :2].min(0), boxes[:, 2:].max(0))
            for position, box in zip(
                run, to_box_messages(split(whole, (whole[2] - whole[0]) / len(run))), strict=False
            ):
                if position.standing == STANDING_MISSING:
                    position.MergeFrom(Position(hidden=seen.hidden, sightings=seen.sightings, since=seen.since))
                position.standing = STANDING_EMPTY
                position.box.CopyFrom(box)
