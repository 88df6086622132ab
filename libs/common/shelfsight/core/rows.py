"""Sorts boxes into the rows of a shelf. In perspective, rows slope and converge."""

from dataclasses import dataclass

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import centres, sizes

_SLOPES = np.linspace(-0.4, 0.4, 33)
_FANS = np.linspace(-0.7, 0.7, 15)
_MOST_SAMPLED = 300
_FOOT_BIN = 0.2
_NEW_LINE = 0.3
"""A step between feet, in pack heights. Raising it keeps set-back packs in their row, and joins low rows."""
_RAIL = 0.04
"""The least clearance, in pack heights, that tells the next shelf up from a pile."""


@dataclass(frozen=True)
class Tilt:
    """The shelf edge that passes `y` below the `origin` has the slope `slope + fan * y`."""

    origin: tuple[float, float]
    slope: float = 0
    fan: float = 0

    @staticmethod
    def of(boxes: Boxes) -> "Tilt":
        """The one under which the boxes' feet crowd onto the fewest lines."""
        boxes = boxes[:: len(boxes) // _MOST_SAMPLED + 1]
        feet = np.stack([centres(boxes)[:, 0], boxes[:, 3]], 1)
        origin, width = feet.mean(0), np.ptp(boxes[:, ::2]) + 1
        x, y = (feet - origin).T
        bin_px = _FOOT_BIN * max(1, float(np.median(sizes(boxes)[:, 1])))
        slope, fan = 0.0, 0.0
        for zoom in (1, 1 / 12):
            slopes, fans = (grid.ravel() for grid in np.meshgrid(slope + _SLOPES * zoom, fan + _FANS * zoom / width))
            crowding = _crowding(x, y / bin_px, slopes / bin_px, fans)
            # A few boxes fit many tilts, and most cameras are nearly level.
            best = np.argmax(crowding - 4 * np.abs(slopes) - 2 * np.abs(fans) * width)
            slope, fan = float(slopes[best]), float(fans[best])
        return Tilt((float(origin[0]), float(origin[1])), slope, fan)

    def levelled(self, boxes: Boxes) -> Boxes:
        x, level = centres(boxes)[:, :1] - self.origin[0], boxes.copy()
        level[:, 1::2] = (boxes[:, 1::2] - self.origin[1] - self.slope * x) / np.maximum(1 + self.fan * x, 0.1)
        return level

    def restored(self, level: Boxes) -> Boxes:
        x, boxes = centres(level)[:, :1] - self.origin[0], level.copy()
        boxes[:, 1::2] = level[:, 1::2] * (1 + self.fan * x) + self.slope * x + self.origin[1]
        return boxes

    def slack(self, level: Boxes) -> Array:
        """How much taller than its pack each upright box is, for holding it at a slant."""
        return np.asarray(np.abs(self.slope + self.fan * level[:, 3]) * sizes(level)[:, 0])


def _crowding(x: Array, y: Array, slopes: Array, fans: Array) -> Array:
    """For each tilt, how many of the points come to about the same height as their next few."""
    x, y, slopes, fans = (one.astype(np.float32) for one in (x, y, slopes, fans))
    lines = np.sort((y - np.outer(slopes, x)) / np.maximum(1 + np.outer(fans, x), 0.1), axis=1).T.copy()
    # The cap keeps the arithmetic clear of subnormal numbers, which are slow.
    nearness = (np.exp(-np.minimum(np.square(lines[step:] - lines[:-step]), 50)) for step in (1, 2, 4, 8))
    return np.asarray(sum(one.sum(0) for one in nearness))


def find_rows(boxes: Boxes, tilt: Tilt | None = None) -> list[Array]:
    """Positions of the boxes: rows from the top, each from the left. A pile belongs to the row that it stands on.

    >>> boxes = np.array([[10, 24, 19, 44], [0, 0, 9, 20], [0, 34, 9, 44], [0, 24, 9, 34]], np.float32)
    >>> [row.tolist() for row in find_rows(boxes)]
    [[1], [2, 3, 0]]
    """
    if not len(boxes):
        return []
    tilt = tilt or Tilt.of(boxes)
    level = tilt.levelled(boxes)
    upwards = np.argsort(-level[:, 3], kind="stable")
    heights, feet = sizes(level)[upwards, 1], level[upwards, 3]
    steps = feet[:-1] - feet[1:] > _NEW_LINE * np.minimum(heights[:-1], heights[1:])
    rows: list[Array] = []
    for line in np.split(upwards, np.flatnonzero(steps) + 1):
        if rows and _rests_on(level[line], level[rows[-1]], tilt):
            rows[-1] = np.append(rows[-1], line)
        else:
            rows.append(line)
    return [row[np.argsort(centres(boxes[row])[:, 0], kind="stable")] for row in reversed(rows)]


def levels_of(row: Boxes) -> Array:
    """How many of a row's boxes are under each.

    >>> levels_of(np.array([[0, 0, 9, 10], [0, 10, 9, 20], [10, 0, 19, 20]], np.float32)).tolist()
    [1, 0, 0]
    """
    x, y = centres(row).T
    under = (row[:, 0] < x[:, None]) & (x[:, None] < row[:, 2]) & (row[:, 1] > y[:, None]) & (y > row[:, 3:])
    return np.asarray(under.sum(1))


def _rests_on(line: Boxes, row: Boxes, tilt: Tilt) -> bool:
    """No shelf can pass between them: most of the line touches a pack below, or stands beside a taller one."""
    x = centres(line)[:, :1]
    reach = sizes(line)[:, :1]
    near = (row[:, 0] < x + reach) & (x - reach < row[:, 2])
    tops = np.where(near.any(1), np.where(near, row[:, 1], np.inf).min(1), np.median(row[:, 1]))
    clearance = tops - line[:, 3] + tilt.slack(line)
    return bool(np.median(clearance / np.maximum(sizes(line)[:, 1], 1)) < _RAIL)
