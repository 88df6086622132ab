"""Detect and embed on a steady camera, against the same stages with no memory."""

from itertools import islice
from random import Random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import simplejpeg
from steady import SteadyShelf

from shelfsight.app.models_in_use import adopt_models
from shelfsight.app.system import System
from shelfsight.core.geometry import as_boxes, best_ious, grown, intersections, ious
from shelfsight.core.messages import facing_boxes, to_boxes, to_rows
from shelfsight.core.settings import Settings
from shelfsight.core.times import to_timestamp
from shelfsight.detect.changes import find_changes
from shelfsight.simulator.showcase import render_showcase
from shelfsight.v1.events_pb2 import Event
from shelfsight.v1.shelf_pb2 import QUALITY_OK
from shelfsight.vision.stored_photos import StoredPhotos


@pytest.fixture(scope="module")
def frames():
    return list(islice(SteadyShelf(11, (1920, 1080), facings=80).frames(1), 7))


@pytest.fixture
def camera(tmp_path):
    def start(**models):
        system = System(Settings(data_dir=tmp_path / str(models), models=models), scratch=True)
        bundle, photos = adopt_models(system), StoredPhotos(system.blobs, kept=1)
        detect, embed = system.detect_stage(photos), system.embed_stage(photos)

        def see(jpeg, minute):
            system.blobs.put(key := f"frames/{minute}", jpeg)
            event = Event(camera="acme/leeds/a", bundle=bundle)
            event.frame.id, event.frame.photo_key, event.frame.quality = str(minute), key, QUALITY_OK
            event.frame.captured_at.CopyFrom(to_timestamp(60_000 * (minute + 1)))
            event.frame.regions.add(shelf=event.camera)
            return embed.handle(*detect.handle(event))[0].frame

        return SimpleNamespace(see=see, blobs=system.blobs)

    return start


def vectors_at(boxes, frame):
    return to_rows(frame.vectors)[ious(boxes, facing_boxes(frame)).argmax(1)]


def test_most_is_reused_and_every_look_alike_is_noticed(frames, camera):
    steady = camera()
    seen = [steady.see(frame.jpeg, minute) for minute, frame in enumerate(frames)]

    assert sum(frame.swapped.sum() for frame in frames) >= 5
    for truth, before, now in zip(frames[1:], seen, seen[1:], strict=False):
        kept = (vectors_at(truth.boxes, now) == vectors_at(truth.boxes, before)).all(1)
        assert not kept[truth.swapped].any()
        assert kept[~truth.changed].mean() > 0.75
        assert now.follows == before.id
    afresh = camera(full_pass_every=1).see(frames[-1].jpeg, 0)
    found = [(best_ious(frames[-1].boxes, facing_boxes(one)) > 0.5).sum() for one in (seen[-1], afresh)]
    assert found[0] >= found[1] - 1
    assert abs(len(seen[-1].gaps) - len(afresh.gaps)) <= 2
    assert np.median((vectors_at(frames[-1].boxes, seen[-1]) * vectors_at(frames[-1].boxes, afresh)).sum(1)) > 0.97


def test_a_full_pass_comes_round(frames, camera):
    steady = camera(full_pass_every=3)

    seen = [steady.see(frame.jpeg, minute) for minute, frame in enumerate(frames[:5])]

    assert [bool(frame.reused_vectors) for frame in seen] == [False, True, True, False, True]


def test_a_repeat_gets_the_same_answer_and_a_late_frame_disturbs_nothing(frames, camera):
    steady = camera()
    steady.see(frames[0].jpeg, 10)

    first, again = (steady.see(frames[1].jpeg, 20) for _ in range(2))
    late, following = steady.see(frames[5].jpeg, 15), steady.see(frames[2].jpeg, 30)

    assert (again.facings, again.vectors, again.gaps) == (first.facings, first.vectors, first.gaps)
    assert (late.reused_vectors, following.follows) == (0, first.id)
    assert following.reused_vectors


@pytest.mark.parametrize("part", ["scans", "vectors"])
@pytest.mark.parametrize("content", [b"", b"\xff damaged"])
def test_the_cache_is_safe_to_lose(frames, camera, part, content):
    steady = camera()
    steady.see(frames[0].jpeg, 0)
    steady.blobs.put(f"reuse/acme/leeds/a/{part}", content)

    frame = steady.see(frames[1].jpeg, 1)

    assert not frame.reused_vectors
    assert (best_ious(frames[1].boxes, facing_boxes(frame)) > 0.5).mean() > 0.95


def test_a_person_who_comes_and_goes_is_seen_to(camera):
    clear, blocked = (render_showcase(2, (1600, 1000), 60, obstructions=one).shelf for one in ((), ("person",)))
    left, top, right, bottom = blocked.obstructions[0].astype(int)
    visited = clear.pixels.copy()
    visited[top:bottom, left:right] = blocked.pixels[top:bottom, left:right]
    steady = camera()

    seen = [steady.see(simplejpeg.encode_jpeg(one), at) for at, one in enumerate([clear.pixels, visited, clear.pixels])]

    assert [frame.follows for frame in seen] == ["", "0", "1"]
    assert [best_ious(blocked.obstructions, to_boxes(frame.obstructions))[0] > 0.5 for frame in seen] == [0, 1, 0]
    assert (best_ious(clear.boxes, facing_boxes(seen[2])) > 0.5).mean() > 0.95


def test_light_and_a_tremor_are_no_change_but_a_recoloured_pack_is(shop):
    before = cv2.resize(shop.truth.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shaken = cv2.warpAffine(before, np.array([[1, 0, 0.2], [0, 1, 0.1]]), before.shape[1::-1], borderMode=1)
    now = (shaken * np.linspace(0.8, 0.9, before.shape[1])[:, None] * (1, 0.97, 0.92)).astype(np.uint8)
    assert not len(find_changes(before, now))

    left, top, right, bottom = box = (Random(1).choice(shop.truth.boxes) / 2).astype(int)
    now[top:bottom, left:right, 0] //= 2
    changes = find_changes(before, now)

    assert len(changes)
    assert intersections(changes, grown(as_boxes(box), 0.1)).all()
