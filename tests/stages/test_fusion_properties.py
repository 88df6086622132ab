"""What holds of the fusion for any labellings, and of the search for overlapping boxes that it rests on."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.geometry import as_boxes, ious, overlaps
from shelfsight.core.messages import to_box_messages, to_matrix
from shelfsight.core.settings.recognition import RealgramSettings
from shelfsight.core.times import DAY_MS, to_timestamp
from shelfsight.core.yardstick import Yardstick
from shelfsight.realgram.fusion import history_bonus
from shelfsight.realgram.history import Entries, merge
from shelfsight.realgram.stage import RealgramStage
from shelfsight.v1.events_pb2 import Event, Frame, LabellingUpdate, Placement, Region
from shelfsight.v1.records_pb2 import Label, Labelling

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

PRODUCTS, TODAY = "abcd", 100
boxes = st.builds(lambda x, y, w, h: (x, y, x + w, y + h), *[st.integers(0, 12)] * 2, *[st.integers(1, 9)] * 2)
labels = st.lists(st.tuples(st.sampled_from(PRODUCTS + "z"), boxes), max_size=7)
labellings = st.dictionaries(st.integers(0, 40), labels, min_size=1, max_size=4)
"""By age in days."""
options = st.builds(
    RealgramSettings, trust=st.floats(0, 0.5), half_life_days=st.floats(0.5, 30), overlap_strength=st.floats(0, 1)
)


def entries(age, own):
    return Entries([name for name, _ in own], as_boxes([box for _, box in own]), np.full(len(own), age))


def listed(some):
    return Counter(zip(some.product_ids, map(tuple, some.boxes.tolist()), some.ages_days.tolist(), strict=True))


def placed(own_boxes, shift):
    placement = Placement(view_id="view", to_view=[1, 0, -shift, 0, 1, 0, 0, 0, 1])
    return to_box_messages(as_boxes(own_boxes) + np.array([shift, 0, shift, 0])), placement


def labelling(age, own, revision=1, shift=0):
    messages, placement = placed([box for _, box in own], shift)
    record = Labelling(id=str(age), revision=revision, captured_at=to_timestamp((TODAY - age) * DAY_MS))
    record.labels.extend(Label(product_id=name, box=box) for (name, _), box in zip(own, messages, strict=True))
    return Event(camera="cam", labelling=LabellingUpdate(labelling=record, placement=placement))


def fused(events, facings, shift=0):
    """Each facing's candidates and their scores, today."""
    stage, (messages, placement) = RealgramStage(SqliteState(), RealgramSettings()), placed(facings, shift)
    yardstick = Yardstick(list(PRODUCTS), np.eye(4), np.zeros(4), np.ones(len(facings)), stranger_score=0.3)
    frame = Frame(captured_at=to_timestamp(TODAY * DAY_MS), placement=placement, regions=[Region()])
    frame.MergeFrom(Frame(yardstick=yardstick.to_message(), vectors=to_matrix(np.full((len(facings), 4), 0.5))))
    for box in messages:
        frame.facings.add(product={"box": box})
    for event in events:
        stage.handle(event)
    (event,) = stage.handle(Event(camera="cam", frame=frame))
    return [[(one.product_id, one.score) for one in facing.product.candidates] for facing in event.frame.facings]


@seeded
@given(st.lists(boxes, max_size=12).map(as_boxes), st.lists(boxes, max_size=12).map(as_boxes))
def test_the_sweep_finds_every_overlap_once_and_in_order(first, second):
    every = ious(first, second)

    found = [one.tolist() for one in overlaps(first, second, 1e-6)]

    assert found == [*(one.tolist() for one in np.nonzero(every)), every[every > 0].tolist()]


@seeded
@given(labellings)
def test_merging_gives_each_product_its_largest_count_from_the_newest_labels_that_have_it(by_age):
    each = [entries(*one) for one in sorted(by_age.items())]

    merged = merge(each)

    assert listed(each[0]) <= listed(merged) <= sum(map(listed, each), Counter())
    most = Counter()
    for age, own in zip(sorted(by_age), each, strict=True):
        most |= Counter(own.product_ids)
        assert Counter(np.array(merged.product_ids, str)[merged.ages_days <= age].tolist()) == most


@seeded
@given(labellings, st.lists(boxes, max_size=5).map(as_boxes), options)
def test_a_products_bonus_is_that_of_its_best_entry(by_age, facings, chosen):
    history = merge([entries(*one) for one in sorted(by_age.items())])
    expected = np.zeros((len(facings), len(PRODUCTS)))
    for name, box, age in listed(history):
        if name in PRODUCTS:
            overlap = 1 - chosen.overlap_strength + chosen.overlap_strength * ious(as_boxes(box), facings)[0]
            column = expected[:, PRODUCTS.index(name)]
            np.maximum(column, chosen.trust * overlap / 2 ** (age / chosen.half_life_days), out=column)

    bonus = history_bonus(facings, history, {name: column for column, name in enumerate(PRODUCTS)}, chosen)

    assert bonus == pytest.approx(expected, abs=1e-6)


@seeded
@given(labellings, labels, st.lists(boxes, min_size=1, max_size=4), st.integers(-50, 50), st.data())
def test_only_the_last_months_labels_count_however_they_came_and_wherever_the_camera_pointed(
    by_age, withdrawn, facings, shift, data
):
    plain = [labelling(age, own) for age, own in by_age.items() if 0 < age <= 30 and age != 7]
    events = [labelling(age, own, shift=age) for age, own in by_age.items() if age != 7] * 2
    events += [labelling(7, withdrawn), labelling(7, [], revision=2)]

    assert fused(data.draw(st.permutations(events)), facings, shift) == fused(plain, facings)
