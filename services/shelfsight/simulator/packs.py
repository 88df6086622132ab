"""Draws one pack as a lit solid, seen from any side."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array
from shelfsight.simulator import paint
from shelfsight.simulator.products import PANEL_EDGES, Product
from shelfsight.simulator.shapes import Profile, Shape

_OUTLINE_POINTS = 96


@dataclass(frozen=True)
class Pose:
    """`turn` and `roll` are radians. The slopes are the line of sight's: positive right and down."""

    turn: float = 0
    roll: float = 0
    sight_x: float = 0
    sight_y: float = 0


@dataclass(frozen=True)
class Lamp:
    """`bearing` is radians from the viewer; `contrast` is 0 for flat light and 1 for a bare spot."""

    bearing: float = 0.3
    contrast: float = 0.4
    shine: float = 1


@dataclass(frozen=True)
class Sprite:
    """Float RGBA with alpha from 0 to 1. `foot` is the pixel under the middle of the base.

    `brim` is the pixel row where the front gives way to the top face.
    """

    pixels: Array
    foot: tuple[float, float]
    brim: float


def draw_pack(product: Product, px_per_cm: float, pose: Pose, lamp: Lamp, rng: Random) -> Sprite:
    shape = product.shape
    x, z, around = _cross_section(shape, pose, px_per_cm)
    tall = shape.height * px_per_cm
    margin = 2 + shape.softness * 0.06 * tall + abs(math.sin(pose.roll)) * max(tall, x.max() * 2) / 2
    foot_x = float(x.max()) + margin
    top = abs(pose.sight_y) * float(z.max()) + margin
    width, height = math.ceil(2 * foot_x), math.ceil(tall + 2 * top)

    across = np.arange(width, dtype=np.float32)[None] + np.float32(0.5 - foot_x)
    down = np.arange(height, dtype=np.float32)[:, None] + np.float32(0.5 - top - tall / 2)
    cos, sin = math.cos(pose.roll), math.sin(pose.roll)
    across, down = across * cos + down * sin, down * cos - across * sin + tall / 2
    if shape.softness:
        across += paint.smooth_noise(rng, width, height, 3, 5) * (shape.softness * 0.018 * tall)
        down += paint.smooth_noise(rng, width, height, 4, 3) * (shape.softness * 0.018 * tall)

    # Tables over the visible half of the cross-section, looked up for every pixel.
    facing = _facing_viewer(x)
    columns = np.linspace(x.min(), x.max(), 256)
    nearness = np.interp(columns, x[facing], -z[facing])
    unrolled = np.interp(columns, x[facing], np.unwrap(around[facing], period=1))
    table = np.stack([nearness, unrolled, *_lighting(nearness, columns, lamp, shape.gloss)], 1).astype(np.float32)
    girth, thickness = _sampled(shape.girth), _sampled(shape.thickness)

    level = down
    for _ in range(2):
        row = np.clip(level * (255 / tall), 0, 255).astype(np.uint8)
        scale = girth[row]
        column = np.clip(across / scale * (127.5 / float(x.max())) + 127.5, 0, 255).astype(np.uint8)
        level = down - table[:, 0][column] * scale * thickness[row] * pose.sight_y
    surface = table.take(column, axis=0)

    skin_size = max(6, round(3.3 * shape.width * px_per_cm)), max(2, round(tall))
    skin = cv2.resize(product.skin, skin_size, interpolation=cv2.INTER_AREA)
    colours = cv2.remap(
        skin,
        surface[..., 1] % 1 * (skin.shape[1] - 1),
        level * (len(skin) / tall) - 0.5,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    ).astype(np.float32)
    skyward = np.clip(np.gradient(girth * thickness) * 25, -0.3, 0.2)
    light, highlight = surface[..., 2] * (1 + skyward * lamp.contrast * 2)[row], surface[..., 3]
    if shape.softness:
        creases = np.abs(paint.smooth_noise(rng, width, height, rng.randint(4, 9), rng.randint(3, 8)))
        light = light * (1 - shape.softness * 0.2 * np.minimum(creases, 2))
        gleam = np.maximum(paint.smooth_noise(rng, width, height, 5, 5), 0)
        highlight = np.maximum(1 - creases * 5, 0) * gleam * (110 * shape.gloss * lamp.shine)
    inside = np.minimum(scale * float(x.max()) - np.abs(across), np.minimum(level, tall - level))
    cover = np.clip(inside + 0.5, 0, 1) / 255
    pixels = colours * cv2.merge([light, light, light, cover]) + cv2.merge([highlight] * 3 + [cover * 0])

    if pose.sight_y > 0:
        rim = np.stack([x * girth[0], -z * pose.sight_y * girth[0] * thickness[0] - tall / 2], 1)
        rim = rim @ np.array([[cos, sin], [-sin, cos]]) + (foot_x - 0.5, top + tall / 2 - 0.5)
        _draw_top(pixels, rim, product.top * np.float32(rng.uniform(0.7, 1.15)))
    return Sprite(pixels, (foot_x, top + tall), top + 0.7 * pose.sight_y * float(z.max()) if pose.sight_y > 0 else 0)


def _draw_top(pixels: Array, rim: Array, face: Array) -> None:
    """`rim` starts at the front left corner and passes a corner at each quarter of its length."""
    height, width = face.shape[:2]
    corners = np.array([[0, height], [width, height], [width, 0]], np.float32)
    warp = cv2.getAffineTransform(corners, rim[:: len(rim) // 4][:3].astype(np.float32))
    above = pixels[: max(1, math.ceil(rim[:, 1].max()) + 1)]
    laid = cv2.warpAffine(cv2.blur(face, (2, 5)), warp, above.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.fillConvexPoly(np.zeros(above.shape[:2], np.uint8), (rim * 16).astype(np.int32), (1,), cv2.LINE_8, 4)
    cv2.copyTo(cv2.cvtColor(laid, cv2.COLOR_RGB2RGBA), mask, above)


def _cross_section(shape: Shape, pose: Pose, px_per_cm: float) -> tuple[Array, Array, Array]:
    """The outline from above, turned and sheared into the picture: x, depth, and place on the skin."""
    angles = np.linspace(-math.pi / 4, 7 * math.pi / 4, _OUTLINE_POINTS, endpoint=False)
    sin, cos = np.sin(angles), np.cos(angles)
    radius = (np.abs(sin) ** shape.squareness + np.abs(cos) ** shape.squareness) ** (-1 / shape.squareness)
    x, z = radius * sin * shape.width / 2, -radius * cos * shape.depth / 2
    walked = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x, append=x[0]), np.diff(z, append=z[0])))])
    # A round pack has no corners, so its front artwork wraps further than a quarter turn.
    overlap = walked[-1] * 0.16 / shape.squareness**1.5
    corners = walked[:: _OUTLINE_POINTS // 4] + overlap * np.array([-1, 1, -1, 1, -1])
    around = np.interp((walked[:-1] + overlap) % walked[-1] - overlap, corners, PANEL_EDGES)
    turn_cos, turn_sin = math.cos(pose.turn), math.sin(pose.turn)
    x, z = x * turn_cos - z * turn_sin, x * turn_sin + z * turn_cos
    return (x - pose.sight_x * z) * px_per_cm, z * px_per_cm, around


def _facing_viewer(x: Array) -> Array:
    first = int(x.argmin())
    return (first + np.arange((int(x.argmax()) - first) % len(x) + 1)) % len(x)


def _lighting(nearness: Array, columns: Array, lamp: Lamp, gloss: float) -> tuple[Array, Array]:
    """Diffuse gain and specular highlight across the pack."""
    normal = np.arctan(-np.gradient(nearness, columns))
    diffuse = 1 - lamp.contrast * (1 - np.maximum(np.cos(normal - lamp.bearing), 0))
    return diffuse, np.exp(-(((normal - lamp.bearing) / 0.12) ** 2)) * (90 * gloss * lamp.shine)


def _sampled(profile: Profile) -> Array:
    levels, shares = np.transpose(profile)
    return np.asarray(np.interp(np.linspace(0, 1, 256), levels, shares), np.float32)
