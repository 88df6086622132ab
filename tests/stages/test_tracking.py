"""Tracking on made-up vectors, where the first three numbers are the scores of three products."""

import numpy as np

from shelfsight.core.geometry import as_boxes
from shelfsight.core.messages import to_box_messages, to_matrix
from shelfsight.core.times import HOUR_MS, to_timestamp
from shelfsight.core.yardstick import Yardstick
from shelfsight.tracking.stage import track_frame, track_labelling
from shelfsight.v1.events_pb2 import Event, Frame, LabellingUpdate, Placement, Region
from shelfsight.v1.records_pb2 import Label, Labelling
from shelfsight.v1.shelf_pb2 import QUALITY_OK
from shelfsight.v1.state_pb2 import Tracks

(BOX,) = to_box_messages(as_boxes([0, 0, 50, 100]))
WHERE = {"placement": Placement(view_id="view", to_view=np.eye(3).ravel()), "regions": [Region(shelf="shelf")]}
TEA, JAM = (0.1, 0.1, 0.9), (0.9, 0.1, 0.1)
MOSTLY_TEA, MOSTLY_JAM = (0.59, 0.1, 0.61), (0.61, 0.1, 0.59)


def vector(scores):
    return to_matrix(np.array([[*scores, np.sqrt(1 - np.square(scores).sum())]]))


class Camera:
    def __init__(self, rank=None):
        self.memory, self.hour, self.rank = Tracks(), 0, rank

    def sees(self, scores=None, *, faint=False, **found):
        self.hour += 1
        frame = Frame(
            id=str(self.hour), captured_at=to_timestamp(self.hour * HOUR_MS), quality=QUALITY_OK, **WHERE, **found
        )
        frame.width = frame.height = 500
        if scores:
            frame.facings.add(product={"box": BOX}, faint=faint)
            frame.vectors.CopyFrom(vector(scores))
            frame.yardstick.CopyFrom(
                Yardstick(["jam", "oil", "tea"], np.eye(4)[:3], np.zeros(4), np.ones(1), 0.36).to_message()
            )
        self.event = track_frame(self.memory, Event(id=str(self.hour), frame=frame), self.rank)
        return self.shelf()

    def labelled(self, hour, name, scores, **details):
        labelling = Labelling(id=f"l{hour}", revision=1, captured_at=to_timestamp(hour * HOUR_MS))
        labelling.labels.append(Label(id=f"l{hour}.1", box=BOX, product_id=name, **details))
        self.event = track_labelling(
            self.memory, Event(labelling=LabellingUpdate(labelling=labelling, vectors=vector(scores), **WHERE))
        )
        return self.shelf()

    def shelf(self):
        return [place.product_id + "?" * place.hidden for place in self.event.shelves[0].state.places]


def test_a_close_call_does_not_flicker():
    camera = Camera()

    assert [camera.sees(scores) for scores in [MOSTLY_TEA, MOSTLY_JAM] * 5] == [["tea"]] * 10


def test_a_wrong_first_guess_gives_way_to_the_evidence():
    camera = Camera()
    assert camera.sees((0.605, 0.1, 0.6)) == ["jam"]

    later = [camera.sees((0.575, 0.1, 0.62)) for _ in range(6)]

    assert later[-1] == ["tea"]


def test_a_plain_swap_shows_at_once_and_a_subtle_one_when_it_is_seen_again():
    plain, subtle = Camera(), Camera()
    plain.sees(TEA)
    subtle.sees((0.56, 0.1, 0.64))

    assert plain.sees(JAM) == ["jam"]
    assert [subtle.sees((0.63, 0.1, 0.57)) for _ in range(2)] == [["tea"], ["jam"]]


def test_a_label_overrides_the_evidence_until_the_pack_changes():
    camera = Camera()
    camera.sees(TEA)

    assert camera.labelled(1, "oil", TEA) == ["oil"]
    assert [camera.sees(TEA) for _ in range(20)] == [["oil"]] * 20
    assert camera.event.frame.facings[0].product.candidates[0].product_id == "oil"
    assert camera.sees(JAM) == ["jam"]


def test_an_older_label_that_comes_later_does_not_override_a_newer_one():
    camera = Camera()
    camera.sees(TEA)
    camera.sees(TEA)

    assert [camera.labelled(2, "oil", TEA), camera.labelled(1, "jam", TEA)] == [["oil"], ["oil"]]


def test_a_faint_box_continues_a_track_but_starts_none():
    camera = Camera()

    assert [camera.sees(TEA, faint=faint) for faint in (True, False, True)] == [[], ["tea"], ["tea"]]


def test_a_labelled_pack_that_the_detector_misses_joins_the_shelf_when_it_is_seen_again():
    camera = Camera()
    camera.sees()
    camera.sees()

    assert camera.labelled(1, "tea", TEA) == []
    assert camera.sees(TEA, faint=True) == ["tea"]


def test_an_unseen_pack_is_hidden_for_as_long_as_something_is_in_the_way_and_lost_otherwise():
    camera = Camera()
    camera.sees(TEA)

    assert [camera.sees(obstructions=[BOX], gaps=[BOX]) for _ in range(60)] == [["tea?"]] * 60
    assert [camera.sees() for _ in range(48)] == [["tea?"]] * 47 + [[]]
    assert len(camera.event.shelves[0].lost_track_ids) == 1


def test_a_gap_behind_an_obstruction_is_still_a_gap():
    camera = Camera()
    camera.sees(gaps=[BOX])

    camera.sees(obstructions=[BOX])

    assert [(gap.box, gap.hidden) for gap in camera.event.shelves[0].state.gaps] == [(BOX, True)]


def believing(**chances):
    return lambda candidates: np.array([[chances.get(name, 0) for name in names] for names in candidates.names])


def test_the_ranker_names_a_track_and_gives_its_confidence():
    camera = Camera(believing(jam=0.7, tea=0.2))

    assert camera.sees(TEA) == ["jam"]
    product = camera.event.frame.facings[0].product
    assert (product.candidates[0].product_id, product.confidence) == ("jam", 0.7)


def test_a_name_needs_an_even_chance_to_be_given_and_a_clear_lead_to_be_changed():
    camera, names = Camera(), []
    for chances in ({"tea": 0.45}, {"tea": 0.6}, {"tea": 0.4, "jam": 0.6}, {"tea": 0.1, "jam": 0.9}, {"jam": 0.1}):
        camera.rank = believing(**chances)
        names += camera.sees(TEA)

    assert names == ["", "tea", "tea", "jam", ""]


def test_the_ranker_may_overrule_a_label_after_eight_hours_but_never_a_checked_one():
    camera = Camera(believing(tea=0.99))
    camera.sees(TEA)

    assert camera.labelled(1, "oil", TEA) == ["oil"]
    assert [camera.sees(TEA) for _ in range(9)] == [["oil"]] * 8 + [["tea"]]
    assert not camera.event.shelves[0].state.places[0].label_id

    assert camera.labelled(1, "oil", TEA, checked=True) == ["oil"]
    assert [camera.sees(TEA) for _ in range(20)] == [["oil"]] * 20
