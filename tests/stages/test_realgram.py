import numpy as np
import pytest

from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.geometry import as_boxes
from shelfsight.core.messages import to_box_messages, to_matrix
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.core.times import DAY_MS, to_timestamp
from shelfsight.core.yardstick import Yardstick
from shelfsight.realgram.history import Entries, merge
from shelfsight.realgram.stage import RealgramStage
from shelfsight.v1.events_pb2 import Event, Frame, LabellingUpdate, Placement, Region
from shelfsight.v1.records_pb2 import Label, Labelling

SETTINGS = RealgramSettings(trust=0.2, half_life_days=10, overlap_strength=0.75)
SEARCH = {"jam": 0.7, "oil": 0.1, "tea": 0.6}


def box(place):
    return to_box_messages(as_boxes([10 * place, 0, 10 * place + 10, 10]))[0]


def placement(shift=0, view="view"):
    return Placement(view_id=view, to_view=[1, 0, shift, 0, 1, 0, 0, 0, 1])


def labelling(day, names, revision=1):
    labels = [Label(box=box(place), product_id=name) for place, name in enumerate(names)]
    record = Labelling(id=str(day), revision=revision, captured_at=to_timestamp(day * DAY_MS), labels=labels)
    return Event(camera="cam", labelling=LabellingUpdate(labelling=record, placement=placement()))


def frame(day, place=0, rearranged_day=0, **view):
    yardstick = Yardstick(list(SEARCH), np.eye(3), np.zeros(3), np.ones(1), stranger_score=0.3)
    found = Frame(captured_at=to_timestamp(day * DAY_MS), placement=placement(**view), yardstick=yardstick.to_message())
    found.regions.append(Region(rearranged_at=to_timestamp(rearranged_day * DAY_MS)))
    found.vectors.CopyFrom(to_matrix(np.array([list(SEARCH.values())])))
    found.facings.add(product={"box": box(place), "product_id": "jam"})
    return Event(camera="cam", frame=found)


def gains(*events):
    """What the last event's one facing gains for each product."""
    stage = RealgramStage(SqliteState(), SETTINGS)
    (facing,) = [stage.handle(event) for event in events][-1][0].frame.facings
    return {one.product_id: round(one.score - SEARCH[one.product_id], 2) for one in facing.product.candidates}


def test_a_fresh_label_in_the_same_place_overturns_a_close_search():
    stage = RealgramStage(SqliteState(), SETTINGS)
    stage.handle(labelling(40, ["tea"]))

    (fused,) = stage.handle(frame(41))

    assert fused.frame.facings[0].product.product_id == "tea"


def test_the_gain_falls_with_age_and_distance_and_starts_from_the_real_score():
    assert gains(labelling(40, ["tea", "oil"]), frame(50)) == {"tea": 0.1, "oil": 0.02, "jam": 0}


def test_places_are_compared_after_correcting_for_camera_shift():
    assert gains(labelling(40, ["tea"]), frame(50, place=3, shift=-30))["tea"] == 0.1


@pytest.mark.parametrize(
    "events",
    [
        [frame(50)],
        [labelling(19, ["tea"]), frame(50)],
        [labelling(50, ["tea"]), frame(50)],
        [labelling(51, ["tea"]), frame(50)],
        [labelling(40, ["tea"]), frame(50, view="another")],
        [labelling(40, [], revision=2), labelling(40, ["tea"]), frame(50)],
        [frame(49), frame(50)],
    ],
    ids=["no labels", "too old", "its own", "later", "another view", "removed", "predictions"],
)
def test_search_passes_through_unchanged(events):
    assert gains(*events) == {}


def test_labels_from_before_a_rearrangement_add_nothing():
    assert set(gains(labelling(40, ["tea"]), frame(50, rearranged_day=45)).values()) == {0}


def test_merging_keeps_the_newest_boxes_and_tops_up_with_their_own_ages():
    def row(names, age):
        return Entries(
            list(names), as_boxes([[place, 0, place + 1, 1] for place in range(len(names))]), np.full(len(names), age)
        )

    merged = merge([row("ab", 1), row("aab", 5)])

    assert list(zip(merged.product_ids, merged.boxes[:, 0], merged.ages_days, strict=True)) == [
        ("a", 0, 1),
        ("b", 1, 1),
        ("a", 1, 5),
    ]
