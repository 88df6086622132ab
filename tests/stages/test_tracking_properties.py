"""What holds of the tracker after any past, on a row of places whose packs come, go, and are hidden or missed."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.geometry import as_boxes
from shelfsight.core.messages import to_box_messages, to_matrix
from shelfsight.core.times import HOUR_MS, to_timestamp
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import Yardstick
from shelfsight.tracking.stage import TrackingStage
from shelfsight.v1.events_pb2 import Event, Frame, LabellingUpdate, Placement, Region
from shelfsight.v1.records_pb2 import Labelling
from shelfsight.v1.shelf_pb2 import QUALITY_OK

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

PRODUCTS, BARE, BLOCKED, MISSED = "abc", "_", "#", "."
PLACES, PITCH = 4, 60
LOOKS = dict(zip(PRODUCTS, unit(np.array([[1, 0.72, 0, 0], [0.72, 1, 0, 0], [0, 0, 1, 0.3]])), strict=True))
"""The first two are look-alikes, whose swap must be seen twice."""


def rows_of(signs):
    return st.text(signs, min_size=PLACES, max_size=PLACES)


pasts = st.lists(st.tuples(rows_of(PRODUCTS + BARE + BLOCKED + MISSED), st.integers(1, 3)), min_size=1, max_size=4).map(
    lambda spells: [row for row, frames in spells for _ in range(frames)]
)


class Camera:
    """A `restless` one is nudged before each frame, lists its boxes backwards, and delivers everything twice."""

    def __init__(self, past=(), *, restless=False):
        self.stage, self.hour, self.restless = TrackingStage(SqliteState(), lambda _: None), 0, restless
        self.shelves = [self.sees(row) for row in past]

    def sees(self, row, hour=None):
        self.hour += hour is None
        hour = hour or self.hour
        boxes, where = self.view(hour)
        frame = Frame(id=str(hour), captured_at=to_timestamp(int(hour * HOUR_MS)), quality=QUALITY_OK, **where)
        frame.width = frame.height = 900
        frame.gaps.extend(box for box, sign in zip(boxes, row, strict=True) if sign == BARE)
        frame.obstructions.extend(box for box, sign in zip(boxes, row, strict=True) if sign == BLOCKED)
        noise = np.random.default_rng(int(hour)).normal(0, 0.02, (PLACES, 4))
        if packs := [place for place in range(PLACES) if row[place] in LOOKS][:: -1 if self.restless else 1]:
            for place in packs:
                frame.facings.add(product={"box": boxes[place]})
            frame.vectors.CopyFrom(to_matrix(unit(np.array([LOOKS[row[place]] + noise[place] for place in packs]))))
            directions = np.array(list(LOOKS.values())) - 0.3
            yardstick = Yardstick(list(PRODUCTS), unit(directions), np.full(4, 0.3), np.full(len(packs), 0.8), 0.36)
            frame.yardstick.CopyFrom(yardstick.to_message())
        return self.handle(Event(id=f"frame {hour}", frame=frame))

    def labels(self, row, names, hour, revision=1):
        """Of the frame of that hour, which showed `row`."""
        boxes, where = self.view(hour)
        labelling = Labelling(id="labelling", revision=revision, captured_at=to_timestamp(hour * HOUR_MS))
        for place, name in enumerate(names):
            labelling.labels.add(id=f"label {place}", box=boxes[place], product_id=name)
        vectors = to_matrix(np.array([LOOKS[sign] for sign in row[: len(names)]]).reshape(-1, 4))
        update = LabellingUpdate(labelling=labelling, vectors=vectors, **where)
        return self.handle(Event(id=f"revision {revision}", labelling=update))

    def view(self, hour):
        self.shift = 37 * int(hour) % 200 if self.restless else 0
        lefts = PITCH * np.arange(PLACES) + self.shift
        placement = Placement(view_id="view", to_view=[1, 0, -self.shift, 0, 1, 0, 0, 0, 1])
        boxes = to_box_messages(as_boxes([(left, 0, left + 50, 100) for left in lefts]))
        return boxes, {"placement": placement, "regions": [Region(shelf="shelf")]}

    def handle(self, event):
        """Returns the shelf as text, and fails if two packs are said to stand in one place."""
        event.camera = "cam"
        for _ in range(1 + self.restless):
            (output,) = self.stage.handle(event)
        self.places = {(one.box.left - self.shift) // PITCH: one for one in output.shelves[0].state.places}
        assert len(self.places) == len(output.shelves[0].state.places)
        return "".join(self.places[one].product_id or "?" if one in self.places else BARE for one in range(PLACES))

    def ids(self):
        return {place: one.track_id for place, one in self.places.items()}


@seeded
@given(pasts, rows_of(PRODUCTS + BARE))
def test_a_shelf_that_holds_still_is_right_by_its_second_frame_and_then_never_flickers(past, row):
    camera = Camera([*past, row])

    later = [(camera.sees(row), camera.ids()) for _ in range(4)]

    assert later == [(row, later[0][1])] * 4


@seeded
@given(pasts, rows_of(BLOCKED + MISSED))
def test_what_is_not_seen_stays_as_it_was(past, unseen):
    camera = Camera(past)
    before = camera.shelves[-1], camera.ids()

    assert [(camera.sees(unseen), camera.ids()) for _ in range(5)] == [before] * 5
    assert all(place.hidden for place in camera.places.values())


@seeded
@given(pasts, rows_of(PRODUCTS))
def test_nudges_the_order_of_boxes_repeats_and_late_frames_change_nothing(past, late):
    camera, shelves = Camera(restless=True), []
    for row in past:
        shelves.append(camera.sees(row))
        camera.sees(late, hour=camera.hour - 0.5)

    assert shelves == Camera(past).shelves


@seeded
@given(pasts, rows_of(PRODUCTS), rows_of(PRODUCTS), rows_of(PRODUCTS))
def test_a_late_label_names_only_packs_that_have_stayed_and_leaves_no_trace_when_removed(past, row, names, since):
    camera = Camera([*past, row, row])
    labelled_hour = camera.hour
    camera.sees(since)
    camera.sees(since)
    expected = "".join(name if then == now else now for name, then, now in zip(names, row, since, strict=True))

    assert [camera.labels(row, names, labelled_hour), camera.sees(since)] == [expected] * 2
    assert [camera.labels(row, "", labelled_hour, revision=2), camera.sees(since)] == [since] * 2
