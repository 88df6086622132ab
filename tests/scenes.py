"""A small rendered shelf that a test can restock, relight, nudge and walk in front of."""

import io
from dataclasses import replace
from functools import cache
from random import Random

import cv2
import numpy as np
from PIL import Image

from shelfsight.core.geometry import ious
from shelfsight.core.messages import to_box_messages, to_boxes
from shelfsight.core.times import HOUR_MS, to_datetime
from shelfsight.simulator.bay import Bay
from shelfsight.simulator.canvas import Canvas
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.obstructions import draw_obstruction
from shelfsight.simulator.products import invent_family
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.v1.records_pb2 import Label

MONDAY_9AM_MS = 1_772_442_000_000
SIZE = (640, 480)


def at(hour):
    return MONDAY_9AM_MS + round(hour * HOUR_MS)


def file_name(hour, camera="cam"):
    return f"{camera}_{to_datetime(at(hour)):%Y%m%dT%H%M%SZ}.jpg"


@cache
def families():
    rng = Random(4)
    return [invent_family(rng, Materials(), kind=kind, detail_px=160) for kind in ("box", "carton", "box", "bottle")]


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=92)
    return file.getvalue()


class Scene:
    """`truth` is of the last photo taken."""

    def __init__(self, seed=1):
        self.bay = Bay(families(), 130, 97.5, Random(seed))
        self._seed, self._photos = seed, 0
        self.pixels()

    def pixels(self, *, pan=(0, 0), person_at=None):
        """No two are alike, as the light varies."""
        self._photos += 1
        shot = replace(Shot(*SIZE, harshness=0.15), pan=pan)
        self.truth = render_shelf(self.bay.layout(), shot, Random(self._seed), Materials(), Random(self._photos))
        if person_at is None:
            return self.truth.pixels
        canvas = Canvas(self.truth.pixels)
        canvas.paste(draw_obstruction("person", 4.5, Random(3), Materials()), person_at, 20)
        return cv2.convertScaleAbs(canvas.pixels)

    def photo(self, **conditions):
        return jpeg(self.pixels(**conditions))

    def sell_out(self, product):
        for slot in self.bay.slots:
            while slot.product is product and slot.stock:
                self.bay.sell(slot)

    def labels(self, only=None, renaming=None):
        pairs = zip(to_box_messages(self.truth.boxes), self.truth.product_ids, strict=True)
        return [
            Label(box=box, product_id=(renaming or {}).get(name, name))
            for box, name in pairs
            if not only or name in only
        ]

    def places(self, state):
        """The place that stands on each true facing, or None."""
        overlaps = ious(self.truth.boxes, to_boxes(place.box for place in state.places))
        return [state.places[int(row.argmax())] if np.any(row >= 0.5) else None for row in overlaps]

    def names(self, state):
        return [place and place.product_id for place in self.places(state)]
