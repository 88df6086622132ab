"""Colours and flat drawing. Positions are fractions of the picture, so one design fits any pack."""

import colorsys
import math
from collections.abc import Sequence
from random import Random
from typing import TypeAlias

import cv2
import numpy as np

from shelfsight.core.arrays import Array

Colour: TypeAlias = tuple[float, float, float]
Area: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]

WHITE: Colour = (244, 243, 238)
BLACK: Colour = (22, 20, 22)
_PACKAGING_HUES = (0.0, 0.0, 0.06, 0.13, 0.14, 0.26, 0.36, 0.55, 0.6, 0.63, 0.76, 0.92)


def hsv(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return red * 255, green * 255, blue * 255


def vivid(rng: Random) -> Colour:
    return hsv(rng.gauss(rng.choice(_PACKAGING_HUES), 0.02), rng.uniform(0.55, 1), rng.uniform(0.5, 1))


def pale(rng: Random) -> Colour:
    return hsv(rng.choice((0.12, rng.random())), rng.uniform(0, 0.45) ** 2, rng.uniform(0.8, 1))


def dark(rng: Random) -> Colour:
    return hsv(rng.random(), rng.uniform(0, 0.8), rng.uniform(0.04, 0.3))


def muted(rng: Random) -> Colour:
    return hsv(rng.choice((0.09, rng.random())), rng.uniform(0.02, 0.55), rng.uniform(0.35, 0.95))


def any_colour(rng: Random) -> Colour:
    return rng.choices((vivid, pale, dark, muted), (9, 7, 2, 3))[0](rng)


def shaded(colour: Colour, gain: float) -> Colour:
    return min(255, colour[0] * gain), min(255, colour[1] * gain), min(255, colour[2] * gain)


def legible_on(ground: Colour, rng: Random) -> Colour:
    if 0.3 * ground[0] + 0.6 * ground[1] + 0.1 * ground[2] > 135:
        return rng.choice((BLACK, dark(rng), shaded(vivid(rng), 0.75), shaded(vivid(rng), 0.75)))
    return rng.choice((WHITE, WHITE, (250, 220, 70)))


def blank(width: float, height: float, colour: Colour) -> Array:
    picture = np.empty((max(2, round(height)), max(2, round(width)), 3), np.uint8)
    return cv2.rectangle(picture, (0, 0), picture.shape[1::-1], colour, -1)


def window(picture: Array, area: Area) -> Array:
    """The part of a picture in an area, as a view at least one pixel in size."""
    height, width = picture.shape[:2]
    left = min(max(0, round(area[0] * width)), width - 1)
    top = min(max(0, round(area[1] * height)), height - 1)
    return picture[top : max(top + 1, round(area[3] * height)), left : max(left + 1, round(area[2] * width))]


def fill(picture: Array, area: Area, colour: Colour) -> None:
    window(picture, area)[...] = colour


def polygon(picture: Array, points: Sequence[Point] | Array, colour: Colour) -> None:
    sixteenths = np.asarray(points) * picture.shape[1::-1] * 16
    cv2.fillPoly(picture, [sixteenths.astype(np.int32)], colour, cv2.LINE_AA, 4)


def oval(picture: Array, area: Area, colour: Colour, squareness: float = 2) -> None:
    angles = np.linspace(0, math.tau, 32, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    unit = np.sign(circle) * np.abs(circle) ** (2 / squareness) / 2 + 0.5
    polygon(picture, unit * (area[2] - area[0], area[3] - area[1]) + area[:2], colour)


def stencil(picture: Array, area: Area, mask: Array, ink: Colour | Array) -> None:
    """Print a colour or a picture through a uint8 mask, both stretched over the area."""
    target = window(picture, area)
    size = target.shape[1::-1]
    cover = cv2.resize(mask, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    source = cv2.resize(ink, size) if isinstance(ink, np.ndarray) else np.full_like(target, ink)
    target[...] = cv2.blendLinear(source, target, cover, 1 - cover)


def noise(rng: Random, *shape: int) -> Array:
    return np.random.default_rng(rng.getrandbits(32)).standard_normal(shape, np.float32)


def smooth_noise(rng: Random, width: int, height: int, across: int, down: int) -> Array:
    """A rolling field around zero, with the given number of hills each way."""
    return cv2.resize(noise(rng, down, across), (width, height), interpolation=cv2.INTER_CUBIC)
