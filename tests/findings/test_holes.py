import numpy as np
import pytest

from shelfsight.core.geometry import as_boxes
from shelfsight.detect.holes import find_holes
from shelfsight.detect.scan import Scan

PACKS = as_boxes([(left, 40, left + 60, 140) for left in (20, 80, 200, 260)])
HOLE = np.s_[40:140, 140:200]


def shelf():
    """Printed packs on a white rail, with a plain hole among them."""
    pixels = np.full((200, 340, 3), 70, np.uint8)
    pixels[40:140, 20:320] = np.random.default_rng(0).integers(0, 255, (20, 60, 3)).repeat(5, 0).repeat(5, 1)
    pixels[140:160], pixels[HOLE] = 240, 70
    return pixels


def holes(pixels, bareness=0.2, explained=()):
    regions = np.stack([np.full((25, 43), bareness), np.zeros((25, 43))])
    return find_holes(pixels, PACKS, as_boxes(explained), lambda _: Scan(1, PACKS, np.ones(4), regions))


def test_a_plain_hole_in_a_row_is_a_gap():
    assert holes(shelf()) == pytest.approx(as_boxes([140, 40, 200, 140]), abs=1)


def test_a_missed_pack_a_door_frame_and_a_person_are_not():
    missed, door = shelf(), shelf()
    missed[HOLE], door[:, 140:200] = missed[40:140, 20:80], 20

    found = holes(missed), holes(door), holes(shelf(), explained=[120, 0, 220, 200]), holes(shelf(), bareness=0)

    assert list(map(len, found)) == [0] * 4
