"""Which pixels a crop is made of, and how they are resized. The CPU and the GPU both follow this.

It is copied into Triton's model repository, so it imports nothing of shelfsight's.
"""

import math
from collections.abc import Iterator, Sequence


def pixel_bounds(box: Sequence[float], width: int, height: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom: inside a photo of this size, and never empty.

    >>> pixel_bounds([-3.0, 2.4, 500.0, 2.4], 100, 50)
    (0, 2, 100, 3)
    """
    left, top = min(max(0, round(box[0])), width - 1), min(max(0, round(box[1])), height - 1)
    right, bottom = min(width, math.floor(box[2] + 0.5)), min(height, math.floor(box[3] + 0.5))
    return left, top, max(left + 1, right), max(top + 1, bottom)


def resizing_steps(width: int, height: int, to_width: int, to_height: int) -> Iterator[tuple[int, int]]:
    """Each step is bilinear. Halving first avoids aliasing, and is several times faster than one area filter.

    >>> list(resizing_steps(700, 300, 168, 168))
    [(350, 150), (175, 150), (168, 168)]
    """
    while (step_x := 1 + (width >= 1.5 * to_width)) * (step_y := 1 + (height >= 1.5 * to_height)) > 1:
        width, height = width // step_x, height // step_y
        yield width, height
    yield to_width, to_height
