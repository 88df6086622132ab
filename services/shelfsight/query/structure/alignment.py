"""Lines two sequences up."""

import numpy as np

from shelfsight.core.arrays import Array


def align(gains: Array) -> list[tuple[int | None, int | None]]:
    """Pairs rows with columns, both in order, for the greatest gain. One that is left out is paired with None.

    >>> align(np.array([[2, 1], [1, 1], [1, 2]]))
    [(0, 0), (1, None), (2, 1)]
    """
    best = np.zeros(np.add(gains.shape, 1))
    for row, own in enumerate(gains):
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + own))
    pairs: list[tuple[int | None, int | None]] = []
    row, column = gains.shape
    while row or column:
        if row and best[row, column] - best[row - 1, column] < 1e-9:
            row -= 1
            pairs.append((row, None))
        elif column and best[row, column] - best[row, column - 1] < 1e-9:
            column -= 1
            pairs.append((None, column))
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs[::-1]
