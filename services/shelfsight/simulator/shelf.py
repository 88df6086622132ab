"""Renders a layout as a photo of a shelf."""

import math
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.simulator import fixtures
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.canvas import NOBODY, Canvas, Eye
from shelfsight.simulator.fixtures import Fixture
from shelfsight.simulator.layout import Layout
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.obstructions import draw_obstruction
from shelfsight.simulator.packs import Lamp
from shelfsight.simulator.rows import claim_gaps, draw_products
from shelfsight.simulator.truth import Region, RenderedShelf, visible_part

# The visible share from which a pack counts, and from which it is doubtful. One behind must show more.
_FRONT_VISIBILITY = (0.4, 0.18)
_BEHIND_VISIBILITY = (0.72, 0.55)


@dataclass(frozen=True)
class Shot:
    """How a shelf is photographed.

    `eye` is the camera's place as shares of the layout, and `distance` is in layout widths. `keystone`
    (sideways, upwards) and `roll` (radians) are the camera's rotation away from square-on. `pan` slides the
    photo, in shares of its size.
    """

    width: int
    height: int
    eye: tuple[float, float] = (0.5, 0.4)
    distance: float = 1.5
    keystone: tuple[float, float] = (0, 0)
    roll: float = 0
    pan: tuple[float, float] = (0, 0)
    lamp: Lamp = field(default_factory=Lamp)
    fixture: Fixture = field(default_factory=Fixture)
    obstructions: tuple[str, ...] = ()
    harshness: float = 0.3


def render_shelf(
    layout: Layout, shot: Shot, rng: Random, materials: Materials, moment: Random | None = None
) -> RenderedShelf:
    """`moment` draws the passers-by and the light, so that one `rng` can give the same fittings time after time."""
    px_per_cm = shot.width / layout.width
    distance = max(45, shot.distance * max(layout.width, layout.height))
    eye = Eye(shot.eye[0] * layout.width, shot.eye[1] * layout.height, distance, px_per_cm)
    canvas = Canvas(fixtures.shop_backdrop(shot.width, shot.height, rng, materials))

    gaps: list[int] = []
    packs: dict[int, tuple[str, bool]] = {}
    for row in layout.rows:
        canvas.confine(row.top * px_per_cm, row.floor * px_per_cm + 1)
        fixtures.draw_cavity(canvas, eye, layout, row, shot.fixture, rng)
        gaps += claim_gaps(canvas, eye, row)
        packs |= draw_products(canvas, eye, row, shot.lamp, shot.fixture.gloom, rng)
        fixtures.draw_trays(canvas, eye, row, rng, materials)
        fixtures.draw_guard(canvas, eye, layout, row, shot.fixture)
    packs.pop(NOBODY, None)
    canvas.confine()
    fixtures.draw_rails(canvas, eye, layout, shot.fixture, rng, materials)
    fixtures.draw_uprights(canvas, eye, layout, shot.fixture, rng, materials)
    rng = moment or rng
    obstructions = [_place_obstruction(canvas, kind, px_per_cm, rng, materials) for kind in shot.obstructions]
    return _develop(canvas, shot, packs, gaps, [owner for owner in obstructions if owner != NOBODY], rng)


def _place_obstruction(canvas: Canvas, kind: str, px_per_cm: float, rng: Random, materials: Materials) -> int:
    figure = draw_obstruction(kind, min(px_per_cm, canvas.width / 90) * rng.uniform(0.3, 1.3), rng, materials)
    top = rng.uniform(-0.15, 0.55) * canvas.height
    return canvas.paste(figure, rng.uniform(0, canvas.width) - figure.shape[1] / 2, top, tracked=True)


def _camera_warp(shot: Shot) -> Array:
    """Canvas to photo. The photo sees a quadrilateral inside the canvas, so it has no blank corners."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float64)
    half = np.array([shot.width, shot.height]) / 2
    cos, sin = math.cos(shot.roll), math.sin(shot.roll)
    seen = corners / (1 + corners @ np.array(shot.keystone))[:, None] * half @ np.array([[cos, sin], [-sin, cos]])
    seen /= np.abs(seen / half).max()
    return cv2.getPerspectiveTransform(
        (seen + half * (1 + 2 * np.array(shot.pan))).astype(np.float32), ((corners + 1) * half).astype(np.float32)
    )


def _develop(
    canvas: Canvas, shot: Shot, packs: dict[int, tuple[str, bool]], gaps: list[int], blockers: list[int], rng: Random
) -> RenderedShelf:
    warp, size = _camera_warp(shot), (shot.width, shot.height)
    boxes, product_ids, doubtful = [], [], []
    for owner, (product_id, at_front) in packs.items():
        box, share = visible_part(canvas, owner, warp, size)
        clear, unclear = _FRONT_VISIBILITY if at_front else _BEHIND_VISIBILITY
        if share >= clear:
            boxes.append(box)
            product_ids.append(product_id)
        elif share >= unclear:
            doubtful.append(box)

    def showing(owners: list[int], least_share: float) -> Boxes:
        parts = (visible_part(canvas, owner, warp, size) for owner in owners)
        return _as_boxes([box for box, share in parts if share > least_share])

    region_of = np.zeros(len(canvas.footprints) + 1, np.uint8)
    region_of[gaps], region_of[blockers] = Region.GAP, Region.OBSTRUCTION
    scene = cv2.warpPerspective(canvas.pixels, warp, size, borderMode=cv2.BORDER_REPLICATE)
    return RenderedShelf(
        photograph(scene, rng, shot.harshness),
        _as_boxes(boxes),
        product_ids,
        _as_boxes(doubtful),
        showing(gaps, 0.25),
        showing(blockers, 0),
        cv2.warpPerspective(region_of[canvas.owners], warp, size, flags=cv2.INTER_NEAREST),
    )


def _as_boxes(boxes: list[Array]) -> Boxes:
    return np.array(boxes, np.float32).reshape(-1, 4)
