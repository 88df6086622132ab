"""The shop around the products: walls, back panels, boards, rails, wire guards and door frames."""

import itertools
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Pixels
from shelfsight.simulator import paint
from shelfsight.simulator.canvas import Canvas, Eye
from shelfsight.simulator.layout import SHELF_DEPTH_CM, Layout, Row
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.paint import Colour
from shelfsight.simulator.signage import poster, price_tag


@dataclass(frozen=True)
class Fixture:
    """`gloom` is how much light is lost at the back of a shelf, from 0 to 1."""

    board: Colour = (225, 224, 218)
    back: Colour = (200, 198, 190)
    rail: Colour = (205, 205, 205)
    pattern: str = "pegboard"
    guard: str = "none"
    gloom: float = 0.55
    offers: float = 0.04
    uprights: int = 0

    @staticmethod
    def random(rng: Random) -> "Fixture":
        board = rng.choice((paint.pale(rng), paint.pale(rng), paint.shaded(paint.WHITE, rng.random()), paint.BLACK))
        return Fixture(
            board=board,
            back=rng.choice((board, board, paint.dark(rng), paint.muted(rng))),
            rail=rng.choice((board, paint.shaded(paint.WHITE, rng.random()), paint.any_colour(rng))),
            pattern=rng.choice(("plain", "plain", "plain", "pegboard", "slots", "mesh", "slats")),
            guard=rng.choices(("none", "wire", "clear", "dividers"), (11, 3, 3, 2))[0],
            gloom=rng.uniform(0.2, 0.97),
            offers=rng.choice((0, 0.03, 0.1, 0.4)),
            uprights=rng.choice((0, 0, 0, 1, 2)),
        )


def shop_backdrop(width: int, height: int, rng: Random, materials: Materials) -> Pixels:
    """Walls, tiles, strip lights and posters, seen wherever the shelving ends."""
    wall = paint.blank(width, height, rng.choice((paint.pale(rng), paint.muted(rng), paint.dark(rng))))
    for _ in range(rng.randint(0, 6)):
        corners = [(rng.uniform(-0.5, 1.5), rng.uniform(-0.5, 1.5)) for _ in range(4)]
        paint.polygon(wall, corners, rng.choice((paint.pale, paint.muted, paint.dark))(rng))
    if rng.random() < 0.4:
        pitch, grout = rng.randint(14, 90), paint.muted(rng)
        wall[::pitch] = wall[:, ::pitch] = grout
    if rng.random() < 0.5:
        paint.stencil(wall, (0, 0, 1, 1), np.full((1, 1), rng.randint(40, 220), np.uint8), materials.picture(rng))
    style, level, card = rng.getrandbits(32), rng.choice((0.02, 0.1, 0.85)), rng.uniform(0.05, 0.14)
    for _ in range(rng.choice((0, 0, 3, 6))):
        left = rng.random()
        sheet = paint.window(wall, (left, level, left + card, level + 0.12))
        sheet[...] = cv2.resize(price_tag(60, 80, style, rng, materials), sheet.shape[1::-1])
    for _ in range(rng.randint(0, 5)):
        left, top = rng.choice((-0.05, 0.8, rng.random())), rng.uniform(-0.1, 0.9)
        sheet = paint.window(wall, (left, top, left + rng.uniform(0.15, 0.5), top + rng.uniform(0.15, 0.5)))
        sheet[...] = cv2.resize(poster(sheet.shape[1], sheet.shape[0], rng, materials), sheet.shape[1::-1])
    return wall


def draw_cavity(canvas: Canvas, eye: Eye, layout: Layout, row: Row, fixture: Fixture, rng: Random) -> None:
    """The inside of one row, before its products: back panel, sides, ceiling and board."""
    corners = [(layout.left, row.top), (layout.right, row.top), (layout.right, row.floor), (layout.left, row.floor)]
    front = [eye.project(x, y) for x, y in corners]
    canvas.polygon(front, paint.shaded(fixture.back, 1 - fixture.gloom))
    _draw_pattern(canvas, eye, layout, row, fixture)
    seen = (row.top < eye.y, layout.right > eye.x, row.floor > eye.y, layout.left < eye.x)
    for side, brightness in enumerate((0.55, 0.8, 1, 0.8)):
        if not seen[side]:
            continue
        ends = corners[side], corners[(side + 1) % 4]
        for near, far in itertools.pairwise(np.linspace(0, SHELF_DEPTH_CM, 9)):
            strip = [eye.project(*end, near) for end in ends] + [eye.project(*end, far) for end in ends[::-1]]
            canvas.polygon(strip, paint.shaded(fixture.board, brightness * (1 - fixture.gloom * far / SHELF_DEPTH_CM)))
    if fixture.pattern == "mesh":
        for x in np.arange(layout.left, layout.right, 2.5):
            wire = paint.shaded(fixture.board, 0.45)
            canvas.line(eye.project(x, row.floor), eye.project(x, row.floor, SHELF_DEPTH_CM), wire)
    band = canvas.pixels[slice(*canvas.band)]
    if band.size:
        band *= 1 + 0.08 * paint.smooth_noise(rng, band.shape[1], band.shape[0], 9, 3)[..., None]


def _draw_pattern(canvas: Canvas, eye: Eye, layout: Layout, row: Row, fixture: Fixture) -> None:
    left, right = (max(0, round(eye.project(x, 0)[0])) for x in (layout.left, layout.right))
    panel = canvas.pixels[slice(*canvas.band), left:right]
    pitch = max(4, round(2.8 * eye.scale(SHELF_DEPTH_CM)))
    down, across = np.arange(panel.shape[0])[:, None], np.arange(panel.shape[1])
    hole = max(1, pitch // 4)
    match fixture.pattern:
        case "pegboard":
            marked = (down % pitch < hole) & (across % pitch < hole)
        case "slots":
            marked = (down % (3 * pitch) < 1.5 * pitch) & (across % pitch < hole) & (across // pitch % 5 < 3)
        case "mesh":
            marked = (down % pitch == 0) | (across % pitch == 0)
        case "slats":
            marked = np.broadcast_to(down % (3 * pitch) < hole, panel.shape[:2])
        case _:
            return
    panel[marked] = paint.shaded(fixture.back, 0.35 * (1 - fixture.gloom)) if sum(fixture.back) > 150 else (60, 60, 60)


def draw_trays(canvas: Canvas, eye: Eye, row: Row, rng: Random, materials: Materials) -> None:
    """The printed lips of the cartons that some products are shelved in."""
    for (product, tray), run in itertools.groupby(row.lanes, key=lambda lane: (lane.product, lane.tray)):
        if tray:
            lanes = list(run)
            left, top = eye.project(lanes[0].left, row.floor - tray * product.shape.height)
            right, floor = eye.project(lanes[-1].left + lanes[-1].width, row.floor)
            canvas.hang(poster(right - left, floor - top + 1, rng, materials), left, top)


def draw_guard(canvas: Canvas, eye: Eye, layout: Layout, row: Row, fixture: Fixture) -> None:
    """Whatever keeps the products from falling off the front."""
    left, floor = eye.project(layout.left, row.floor)
    right, top = eye.project(layout.right, row.floor - (row.floor - row.top) * 0.2)
    wire = paint.shaded(fixture.board, 0.9)
    if fixture.guard == "clear":
        canvas.hang(paint.blank(right - left, floor - top, (200, 205, 205)), left, top, opacity=0.28)
    if fixture.guard in ("clear", "wire"):
        canvas.line((left, top), (right, top), wire, 0.35 * eye.px_per_cm)
    if fixture.guard == "wire":
        for x in np.arange(left, right, 4 * eye.px_per_cm):
            canvas.line((x, top), (x, floor), wire, 0.25 * eye.px_per_cm)
    if fixture.guard == "dividers":
        for lane in row.lanes:
            x = lane.left * eye.px_per_cm
            canvas.line((x, top), (x, floor), wire, 0.4 * eye.px_per_cm)


def draw_rails(canvas: Canvas, eye: Eye, layout: Layout, fixture: Fixture, rng: Random, materials: Materials) -> None:
    """Shelf edges, with their price tags and the larger offer cards that hang from them."""
    scale, tag_style, offer_style = eye.px_per_cm, rng.getrandbits(32), rng.getrandbits(32)
    tag_width, tag_height = layout.rail * rng.uniform(1.1, 2.6), layout.rail * rng.uniform(0.7, 1.05)
    tag_spacing, crooked = rng.uniform(1.1, 4), rng.choice((0, 0, 4))
    offer_width = rng.uniform(7, 19)
    offer_height = min(13, offer_width * rng.uniform(0.3, 1.15))
    profile = np.clip(1 + 0.14 * paint.noise(rng, 7, 1, 1), 0.5, 1.3) * fixture.rail
    size = max(2, round((layout.right - layout.left) * scale)), max(2, round(layout.rail * scale) + 1)
    rail = cv2.resize(np.minimum(profile, 255).astype(np.uint8), size)
    for top in (layout.rows[0].top - layout.rail, *(row.floor for row in layout.rows)):
        canvas.hang(rail, layout.left * scale, top * scale - 0.5)
        x = layout.left + rng.uniform(0, tag_width)
        while x + tag_width < layout.right:
            if rng.random() < fixture.offers:
                tag = price_tag(offer_width * scale, offer_height * scale, offer_style, rng, materials)
                if rng.random() < 0.2:
                    tag = poster(tag.shape[1] * rng.uniform(1, 2.5), tag.shape[0] * 0.8, rng, materials)
                canvas.hang(tag, x * scale, (top + rng.uniform(-1, 1)) * scale, tilt_degrees=rng.gauss(0, 3))
            else:
                tag = price_tag(tag_width * scale, tag_height * scale, tag_style, rng, materials)
                tag_top = top + (layout.rail - tag_height) / 2
                canvas.hang(tag, x * scale, tag_top * scale, tilt_degrees=rng.gauss(0, crooked))
            x += tag_width * max(1.05, tag_spacing * rng.uniform(0.6, 1.4))


def draw_uprights(
    canvas: Canvas, eye: Eye, layout: Layout, fixture: Fixture, rng: Random, materials: Materials
) -> None:
    """The shelving's ends, and any door frames or banners in front of it."""
    scale, thickness = eye.px_per_cm, rng.uniform(2, 8)
    colour = rng.choice((fixture.board, paint.BLACK, paint.muted(rng)))
    middles = [rng.uniform(layout.left, layout.right) for _ in range(min(fixture.uprights, int(layout.width / 50)))]
    for x in (layout.left - thickness, layout.right, *middles):
        post = paint.blank(thickness * scale, canvas.height, colour)
        paint.fill(post, (0.6, 0, 0.8, 1), paint.shaded(colour, rng.uniform(0.5, 1.4)))
        canvas.hang(post, x * scale, 0)
        if rng.random() < 0.25:
            banner = poster(rng.uniform(10, 20) * scale, rng.uniform(35, 90) * scale, rng, materials)
            canvas.hang(banner, x * scale - banner.shape[1] / 2, rng.uniform(-0.2, 0.7) * canvas.height)
