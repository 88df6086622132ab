"""Pairs of things from two lists, as two arrays of positions. A crowded shelf has too many to try them all."""

import numpy as np

from shelfsight.core.arrays import Array, Boxes


def within(lows: Array, highs: Array, values: Array) -> tuple[Array, Array]:
    """Each range, both ends included, with each of the values in it. They come range by range.

    >>> [side.tolist() for side in within(np.array([1, 9, 3]), np.array([3, 9, 5]), np.array([5, 3, 1]))]
    [[0, 0, 2, 2], [2, 1, 1, 0]]
    """
    order = np.argsort(values, kind="stable")
    starts, ends = np.searchsorted(values[order], lows), np.searchsorted(values[order], highs, "right")
    counts = np.maximum(ends - starts, 0)
    ranges = np.repeat(np.arange(len(lows)), counts)
    return ranges, order[np.arange(len(ranges)) + (ends - np.cumsum(counts))[ranges]]


def touching(first: Boxes, second: Boxes) -> tuple[Array, Array]:
    """Each of `first` with each of `second` that it meets, in the order of `np.nonzero`."""
    if not (len(first) and len(second)):
        return np.zeros(0, int), np.zeros(0, int)
    # Of two boxes that meet, the left side of one is within the other's width.
    rows, columns = within(first[:, 0], first[:, 2], second[:, 0])
    more_columns, more_rows = within(np.nextafter(second[:, 0], np.inf), second[:, 2], first[:, 0])
    rows, columns = np.append(rows, more_rows), np.append(columns, more_columns)
    meet = (first[:, 1][rows] <= second[:, 3][columns]) & (second[:, 1][columns] <= first[:, 3][rows])
    return np.divmod(np.sort(rows[meet] * len(second) + columns[meet]), len(second))


def best_pairs(rows: Array, columns: Array, merits: Array) -> list[int]:
    """Which of these pairs to keep, best first, so that no row or column is used twice."""
    order = np.argsort(-merits, kind="stable")
    kept, taken_rows, taken_columns = [], set(), set()
    for pair, row, column in zip(order.tolist(), rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in taken_rows and column not in taken_columns:
            kept.append(pair)
            taken_rows.add(row)
            taken_columns.add(column)
    return kept


def marked(positions: Array, count: int) -> Array:
    """A mask of that length."""
    return np.bincount(positions, minlength=count) > 0
