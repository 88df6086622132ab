"""A picture in progress that remembers which thing owns each pixel, so ground truth needs no guessing."""

from dataclasses import dataclass

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator.paint import Colour

NOBODY = 0


@dataclass(frozen=True)
class Eye:
    """One-point perspective onto the shelf's front plane. Centimetres, x right, y down, z into the shelf."""

    x: float
    y: float
    distance: float
    px_per_cm: float

    def scale(self, z: float) -> float:
        return self.px_per_cm * self.distance / (self.distance + z)

    def project(self, x: float, y: float, z: float = 0) -> tuple[float, float]:
        scale = self.scale(z)
        return self.x * self.px_per_cm + (x - self.x) * scale, self.y * self.px_per_cm + (y - self.y) * scale


@dataclass(frozen=True)
class Footprint:
    """Where a thing was pasted, and how many pixels it would own if nothing hid it."""

    rows: slice
    columns: slice
    area: int


class Canvas:
    """Drawing is confined to the pixel rows in `band`, as a shelf's opening confines what is in it."""

    def __init__(self, backdrop: Pixels) -> None:
        self.pixels = backdrop.astype(np.float32)
        self.owners = np.zeros(backdrop.shape[:2], np.uint16)
        self.footprints: dict[int, Footprint] = {}
        self.height: int = backdrop.shape[0]
        self.width: int = backdrop.shape[1]
        self.band = (0, self.height)

    def confine(self, top: float = 0, bottom: float = np.inf) -> None:
        self.band = round(min(max(top, 0), self.height)), round(min(max(bottom, 0), self.height))

    def paste(
        self, rgba: Array, left: float, top: float, *, tracked: bool = False, shadow: float = 0, owned_from: int = 0
    ) -> int:
        """Lay float RGBA over the picture. Returns its new owner id if `tracked`, else NOBODY.

        Its rows above `owned_from` are painted, but belong to nobody.
        """
        left, top = round(left), round(top)
        rows = slice(max(top, self.band[0]), min(top + rgba.shape[0], self.band[1]))
        columns = slice(max(left, 0), min(left + rgba.shape[1], self.width))
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return NOBODY
        part = rgba[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        alpha = np.ascontiguousarray(part[..., 3])
        target = self.pixels[rows, columns]
        if shadow:
            target *= cv2.cvtColor(1 - shadow * cv2.blur(alpha, (5, 5)), cv2.COLOR_GRAY2RGB)
        target[...] = cv2.blendLinear(cv2.cvtColor(part, cv2.COLOR_RGBA2RGB), target, alpha, 1 - alpha)
        owner = NOBODY
        if tracked:
            owner = len(self.footprints) + 1
            self.footprints[owner] = Footprint(rows, columns, int(np.count_nonzero(rgba[owned_from:, :, 3] > 0.3)))
        solid, owners = alpha > (0.3 if tracked else 0.8), self.owners[rows, columns]
        owners[solid] = owner
        unowned = slice(max(0, top + owned_from - rows.start))
        owners[unowned][solid[unowned]] = NOBODY
        return owner

    def hang(self, picture: Pixels, left: float, top: float, *, opacity: float = 1, tilt_degrees: float = 0) -> None:
        """Lay a rectangular piece of furniture over the picture."""
        rgba = cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_RGB2RGBA)
        rgba[..., 3] = opacity
        if tilt_degrees:
            margin = round(max(picture.shape[:2]) * abs(tilt_degrees) / 100) + 1
            rgba = cv2.copyMakeBorder(rgba, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
            size = rgba.shape[1::-1]
            rgba = cv2.warpAffine(rgba, cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), tilt_degrees, 1), size)
            left, top = left - margin, top - margin
        self.paste(rgba, left, top)

    def claim(self, left: float, top: float, right: float, bottom: float) -> int:
        """Give a rectangle a new owner without painting it."""
        rows = slice(max(round(top), self.band[0]), max(min(round(bottom), self.band[1]), 0))
        columns = slice(max(round(left), 0), max(round(right), 0))
        owner = len(self.footprints) + 1
        self.footprints[owner] = Footprint(rows, columns, round((right - left) * (bottom - top)))
        self.owners[rows, columns] = owner
        return owner

    def polygon(self, points: list[tuple[float, float]], colour: Colour) -> None:
        if self.band[0] < self.band[1]:
            cv2.fillConvexPoly(self.pixels[slice(*self.band)], self._in_band(points), colour)

    def line(self, start: tuple[float, float], end: tuple[float, float], colour: Colour, width: float = 1) -> None:
        if self.band[0] < self.band[1]:
            ends = [self._in_band([start, end])]
            cv2.polylines(self.pixels[slice(*self.band)], ends, False, colour, max(1, round(width)))

    def _in_band(self, points: list[tuple[float, float]]) -> Array:
        return np.asarray(np.rint(np.subtract(points, (0, self.band[0]))), np.int32)
