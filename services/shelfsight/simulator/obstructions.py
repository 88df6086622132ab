"""People, trolleys and delivery cartons that stand between the camera and the shelf."""

from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.simulator import paint
from shelfsight.simulator.materials import Materials, barcode, invented_word, small_print
from shelfsight.simulator.paint import Colour, Point

_SOLID = (255, 255, 255)
_SKETCH_PX_PER_CM = 2.5


class _Sketch:
    """A figure built from parts, each shaded as if it were rounded. Coordinates are centimetres."""

    def __init__(self, width: float, height: float, rng: Random) -> None:
        self.rng = rng
        self.relief, self.side_light = rng.uniform(0.1, 0.5), rng.uniform(-1, 1)
        self.rgba: Array = np.zeros(
            (round(height * _SKETCH_PX_PER_CM), round(width * _SKETCH_PX_PER_CM), 4), np.float32
        )

    def part(self, points: list[Point], thickness: float, surface: Colour | Array, *, solid: bool = False) -> None:
        mask = np.zeros(self.rgba.shape[:2], np.uint8)
        path = [(np.array(points) * _SKETCH_PX_PER_CM).astype(np.int32)]
        cv2.polylines(mask, path, solid, _SOLID, max(1, round(thickness * _SKETCH_PX_PER_CM)))
        if solid:
            cv2.fillPoly(mask, path, _SOLID)
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            return
        area = np.s_[top : top + height, left : left + width]
        bulge = np.sqrt(np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 3)[area], 20) / 20)
        sheen = cv2.Sobel(cv2.blur(bulge, (5, 5)), -1, 0, 1) + self.side_light * cv2.Sobel(bulge, -1, 1, 0)
        light = 1 - self.relief * (1 - bulge - np.clip(sheen, -0.6, 0.6))
        colours = surface[area] if isinstance(surface, np.ndarray) else np.array(surface)
        inside = mask[area] > 0
        self.rgba[area][inside] = np.dstack([colours * light[..., None], inside])[inside]

    def rumple(self) -> None:
        """Nobody's outline is made of straight lines."""
        height, width = self.rgba.shape[:2]
        x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        drift = (paint.smooth_noise(self.rng, width, height, 9, 22) * 1.8 for _ in range(2))
        self.rgba = cv2.remap(self.rgba, x + next(drift), y + next(drift), cv2.INTER_LINEAR)

    def cloth(self, materials: Materials) -> Array:
        rng, (height, width) = self.rng, self.rgba.shape[:2]
        cloth = paint.blank(width, height, rng.choice((paint.dark, paint.muted, paint.any_colour))(rng))
        cloth = cv2.convertScaleAbs(cloth, alpha=rng.uniform(0.45, 1))
        pitch, thread = rng.randint(6, 24), paint.any_colour(rng)
        if rng.random() < 0.15:
            cloth[np.arange(height) % pitch < pitch / 3] = thread
            if rng.random() < 0.5:
                cloth[:, np.arange(width) % pitch < pitch / 3] = thread
        folds = np.abs(paint.smooth_noise(rng, width, height, rng.randint(8, 30), rng.randint(8, 24)))
        weave = cv2.resize(materials.picture(rng)[..., 1], (width, height), interpolation=cv2.INTER_CUBIC) / 128 - 1
        creases = np.abs(paint.smooth_noise(rng, width, height, rng.randint(12, 60), rng.randint(12, 40))) < 0.12
        shade = 1.1 - rng.uniform(0, 0.25) * np.minimum(folds, 2) + rng.uniform(0, 0.6) * weave
        shade -= rng.uniform(0, 0.3) * creases
        return np.asarray(cloth * np.maximum(shade, 0.1)[..., None])


def _person(rng: Random, materials: Materials) -> Array:
    sketch = _Sketch(130, 175, rng)
    skin = paint.shaded((235, 180, 150), rng.uniform(0.35, 1.05))
    strands = 1 + 0.25 * paint.smooth_noise(rng, sketch.rgba.shape[1], len(sketch.rgba), 110, 25)
    hair = strands[..., None] * paint.hsv(0.09, rng.uniform(0.1, 0.6), rng.choice((0.08, 0.15, 0.3, 0.55, 0.8)))
    top, trousers = sketch.cloth(materials), sketch.cloth(materials)
    build, neck, hem = rng.uniform(6, 16), 65 + rng.gauss(0, 7), rng.uniform(85, 110)
    for side in (-1, 1):
        stride = rng.gauss(0, 7)
        leg = [(65 + side * build / 2, 90.0), (65 + side * 8 + stride, 130), (65 + side * 9 + stride, 170)]
        sketch.part(leg, rng.uniform(10, 17), trousers)
        sketch.part([leg[-1], (leg[-1][0] + rng.uniform(-9, 9), 171)], 8, rng.choice((paint.BLACK, paint.WHITE)))
    sketch.part([(neck, 20), (neck, 34)], 10, skin)
    torso = [(neck - build, 40), (neck, 36), (neck + build, 40), (65 + build * 0.8, hem), (65 - build * 0.8, hem)]
    sketch.part(torso, 14, top, solid=True)
    if rng.random() < 0.4:
        sketch.part([(neck, 36), (65, hem)], rng.choice((1, 1, 9)), sketch.cloth(materials))
    if rng.random() < 0.5:
        sketch.part([(neck - 7, 31), (neck, 34), (neck + 7, 31)], rng.uniform(4, 9), top * rng.uniform(0.6, 1.2))
    for side in (-1, 1):
        shoulder = (neck + side * (build + 3), 41.0)
        elbow = (shoulder[0] + side * rng.uniform(0, 16), rng.uniform(50, 70))
        hand = (elbow[0] + rng.uniform(-22, 22), elbow[1] + rng.uniform(-22, 28))
        sketch.part([elbow, hand], 7.5, skin)
        sketch.part([shoulder, elbow, *rng.choice(([], [hand]))], 10, top)
        sketch.part([hand, (hand[0] + rng.uniform(-5, 5), hand[1] + 5)], 7, skin)
    gaze = rng.uniform(-4, 4)
    sketch.part([(neck, 11), (neck, rng.choice((15, 15, 34)))], 19, hair)
    if rng.random() < 0.6:
        sketch.part([(neck + gaze, 15), (neck + gaze, 20)], 14, skin)
        for side in (-1, 1):
            sketch.part([(neck + gaze + side * 2, 16), (neck + gaze + side * 4, 16)], 1.2, hair)
    if rng.random() < 0.15:
        hat = paint.any_colour(rng)
        sketch.part([(neck - 3, 8), (neck + 3, 8)], 14, hat)
        sketch.part([(neck - 12 + gaze, 13), (neck + 12 + gaze, 12)], 3, hat)
    if rng.random() < 0.25:
        left = neck + rng.uniform(-22, 4)
        sketch.part([(left, 55), (left + 18, 55), (left + 18, 85), (left, 85)], 8, sketch.cloth(materials), solid=True)
    sketch.rumple()
    return sketch.rgba


def _trolley(rng: Random, materials: Materials) -> Array:
    sketch = _Sketch(105, 100, rng)
    metal = rng.choice(((190, 192, 198), (150, 152, 158), paint.vivid(rng), paint.BLACK))
    for _ in range(rng.randint(0, 6)):
        x, y = rng.uniform(22, 78), rng.uniform(15, 45)
        sketch.part([(x, y), (x + 12, y), (x + 10, 55), (x, 55)], 4, sketch.cloth(materials), solid=True)
    wires = np.zeros_like(sketch.rgba)
    bars = [((x, 14), (18 + (x - 8) * 0.8, 60)) for x in np.arange(8, 100, rng.uniform(2.5, 5))]
    bars += [((8 + (y - 14) * 0.2, y), (99 - (y - 14) * 0.17, y)) for y in np.arange(14, 61, rng.uniform(5, 15))]
    cv2.polylines(wires, list((np.array(bars) * _SKETCH_PX_PER_CM).astype(np.int32)), False, (*metal, 1), 2)
    sketch.rgba = np.where(wires[..., 3:] > 0, wires, sketch.rgba)
    sketch.part([(2, 4), (8, 14), (99, 14), (91, 60), (18, 60), (8, 14), (24, 88), (92, 88)], 2.5, metal)
    sketch.part([(1, 4), (7, 3)], 5, paint.vivid(rng))
    for x in (26, 88):
        sketch.part([(x, 94), (x, 94.5)], 11, paint.BLACK)
    return sketch.rgba


def _cartons(rng: Random, materials: Materials) -> Array:
    sketch = _Sketch(75, 120, rng)
    floor = 1.0
    for _ in range(rng.randint(2, 4)):
        board = paint.hsv(rng.uniform(0.07, 0.1), rng.uniform(0.3, 0.55), rng.uniform(0.5, 0.85))
        left, top = rng.uniform(0, 0.15), max(0, floor - rng.uniform(0.2, 0.33))
        target = paint.window(sketch.rgba, (left, top, left + rng.uniform(0.6, 0.85), floor))
        face = paint.blank(target.shape[1], target.shape[0], board)
        paint.fill(face, (0, 0, 1, rng.uniform(0.02, 0.2)), paint.shaded(board, rng.uniform(0.8, 1.25)))
        paint.fill(face, (rng.uniform(0.75, 0.98), 0, 1, 1), paint.shaded(board, 0.7))
        paint.fill(face, (0.42, 0, 0.52, rng.uniform(0.2, 1)), paint.shaded(board, rng.uniform(0.8, 1.2)))
        paint.stencil(face, (0.08, 0.35, 0.5, 0.55), materials.lettering(invented_word(rng), rng), paint.dark(rng))
        paint.stencil(face, (0.08, 0.62, 0.4, 0.8), small_print(rng, 3), paint.BLACK)
        if rng.random() < 0.6:
            paint.fill(face, (0.52, 0.6, 0.74, 0.88), paint.WHITE)
            paint.stencil(face, (0.54, 0.68, 0.72, 0.84), barcode(rng), paint.BLACK)
        target[..., :3], target[..., 3] = cv2.resize(face, target.shape[1::-1]), 1
        floor = top
    return sketch.rgba


OBSTRUCTIONS: dict[str, Callable[[Random, Materials], Array]] = {
    "person": _person,
    "trolley": _trolley,
    "cartons": _cartons,
}


def draw_obstruction(kind: str, px_per_cm: float, rng: Random, materials: Materials) -> Array:
    """Float RGBA, trimmed to the figure and a little out of focus."""
    figure = OBSTRUCTIONS[kind](rng, materials)
    left, top, width, height = cv2.boundingRect((figure[..., 3] > 0).astype(np.uint8))
    zoom = px_per_cm / _SKETCH_PX_PER_CM
    figure = cv2.resize(figure[top : top + height, left : left + width], None, fx=zoom, fy=zoom)
    figure = cv2.GaussianBlur(figure, (0, 0), rng.uniform(0.2, 0.8))
    figure[..., :3] = figure[..., :3] / np.maximum(figure[..., 3:], 1e-3)
    return figure
