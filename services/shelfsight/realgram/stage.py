"""The realgram stage. Frames never change its memory: predictions fed back would confirm themselves."""

from collections.abc import Sequence

import numpy as np

from shelfsight.core.geometry import as_boxes, warped
from shelfsight.core.label_history import labellings_before, remember
from shelfsight.core.messages import facing_boxes, to_rows
from shelfsight.core.naming import name_facings
from shelfsight.core.ports import State
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.core.updates import read, update
from shelfsight.core.yardstick import Yardstick
from shelfsight.realgram.fusion import history_bonus
from shelfsight.realgram.history import Entries, merge
from shelfsight.v1.events_pb2 import Event, Frame, Precedents
from shelfsight.v1.state_pb2 import LabelHistory, PlacedLabelling
from shelfsight.vision.regions import regions_of


class RealgramStage:
    def __init__(self, state: State, settings: RealgramSettings) -> None:
        self._state = state
        self._settings = settings

    def handle(self, event: Event) -> list[Event]:
        key, frame = history_key(event.camera), event.frame
        if event.HasField("labelling"):
            update(self._state, key, LabelHistory, lambda history: remember(history, event.labelling))
        elif frame.facings and (labellings := labellings_before(read(self._state, key, LabelHistory), frame)):
            self._fuse(frame, labellings)
        return [event]

    def _fuse(self, frame: Frame, labellings: Sequence[PlacedLabelling]) -> None:
        yardstick = Yardstick.from_message(frame.yardstick)
        boxes = warped(facing_boxes(frame), frame.placement.to_view)
        regions = np.array([facing.region for facing in frame.facings])
        bonus = np.zeros((len(boxes), len(yardstick.product_ids)), np.float32)
        for region in sorted(set(regions.tolist())):
            cut_ms = to_ms(frame.regions[region].rearranged_at)
            history = merge([_entries(one, frame, region) for one in labellings if one.captured_ms >= cut_ms])
            frame.precedents.MergeFrom(
                Precedents(
                    product_ids=history.product_ids,
                    boxes=history.boxes.ravel().tolist(),
                    ages_days=history.ages_days.tolist(),
                )
            )
            own = regions == region
            bonus[own] = history_bonus(boxes[own], history, yardstick.columns, self._settings)
        columns = name_facings(frame.facings, yardstick.scores(to_rows(frame.vectors)) + bonus, yardstick)
        for facing, parts in zip(frame.facings, np.take_along_axis(bonus, columns, 1).tolist(), strict=True):
            facing.history[:] = parts


def history_key(camera: str) -> str:
    return f"label-history/{camera}"


def _entries(labelling: PlacedLabelling, frame: Frame, region: int) -> Entries:
    boxes, age_days = as_boxes(labelling.boxes[:]), (to_ms(frame.captured_at) - labelling.captured_ms) / DAY_MS
    entries = Entries(list(labelling.product_ids), boxes, np.full(len(boxes), age_days))
    return entries.only(np.flatnonzero(regions_of(boxes, frame.regions) == region).tolist())
