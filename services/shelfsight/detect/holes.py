"""Gaps that the network overlooks, because stock or a bracket shows behind them.

They are holes in a row of packs. A hole alone may be a pack that was missed, so it must also be plain where a pack's
face would be, have the shelf's edge under it, and look a little like bare shelf from further away.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import as_boxes, clipped, covered_shares, grown, sizes
from shelfsight.core.rows import Tilt, find_rows
from shelfsight.detect.models import CELL_PX
from shelfsight.detect.scan import Scan
from shelfsight.vision.crops import cut, cut_crops

_LEAST_ROW = 3
_LEAST_ROOM = 0.75
"""In the row's usual pack widths."""
_MOST_ROOM = 4
_LEAST_SIDE_PX = 26
_PLAIN_SHARE = 0.4
"""Of the detail of the row's packs. Raising it finds gaps before patterned walls, and takes dim packs for gaps."""
_LEAST_EDGE_SHARE = 0.4
"""Of the contrast under the row's packs. A door frame or a person breaks the shelf's edge."""
_LEAST_BARENESS = 0.05
_MOST_COVERED_SHARE = 0.25


def find_holes(pixels: Pixels, packs: Boxes, explained: Boxes, look_again: Callable[[Boxes], Scan]) -> Boxes:
    """`explained` holds the gaps and obstructions already found. `look_again` is called only if a hole needs it."""
    holes = as_boxes(list(_plain_holes(pixels, packs, explained)) if len(packs) >= _LEAST_ROW else [])
    if not len(holes):
        return holes
    scan = look_again(holes)
    assert scan.regions is not None
    gap, obstruction = scan.regions
    bareness = [cut(gap - obstruction, box).mean() for box in _feet(holes) * (scan.scale / CELL_PX)]
    return as_boxes(holes[np.array(bareness) >= _LEAST_BARENESS])


def _plain_holes(pixels: Pixels, packs: Boxes, explained: Boxes) -> Iterator[Array]:
    height, width = pixels.shape[:2]
    tilt = Tilt.of(packs)
    rows = [packs[row] for row in find_rows(packs, tilt) if len(row) >= _LEAST_ROW]
    for number, row in enumerate(rows):
        details = _details(pixels, row)
        plain = _PLAIN_SHARE * np.median(details)
        # A row may be as long as the shorter of its neighbours.
        beside = rows[max(0, number - 1) : number] + rows[number + 1 : number + 2] or [row]
        span = max(other[:, 0].min() for other in beside), min(other[:, 2].max() for other in beside)
        printed = row[details >= plain]
        holes = clipped(tilt.restored(_holes_in(tilt.levelled(printed), span)), width, height)
        holes = holes[sizes(holes).min(1) >= _LEAST_SIDE_PX]
        for covers in (explained, printed):
            holes = holes[covered_shares(holes, covers) < _MOST_COVERED_SHARE] if len(holes) else holes
        if len(holes := holes[_details(pixels, holes) < plain]):
            yield from holes[_edges(pixels, holes) >= _LEAST_EDGE_SHARE * np.median(_edges(pixels, printed))]


def _holes_in(row: Boxes, span: tuple[float, float]) -> Boxes:
    """Between the packs that stand at the front. One that floats above the board is stock behind."""
    top, foot = np.percentile(row[:, 1], 25), np.percentile(row[:, 3], 75)
    front = row[row[:, 3] > foot - 0.4 * (foot - top)]
    front = front[np.argsort(front[:, 0])]
    lefts, rights = np.append(span[0], np.maximum.accumulate(front[:, 2])), np.append(front[:, 0], span[1])
    room = (rights - lefts) / np.median(sizes(front)[:, 0])
    holes = np.stack([lefts, np.full_like(lefts, top), rights, np.full_like(lefts, foot)], 1)
    return as_boxes(holes[(room >= _LEAST_ROOM) & (room <= _MOST_ROOM)])


def _details(pixels: Pixels, boxes: Boxes) -> Array:
    """How much print shows in the lower part of each box."""
    faces = cut_crops(pixels, grown(_feet(boxes), -0.12), 16, 16)
    return np.array([cv2.norm(cv2.Laplacian(face, cv2.CV_32F), cv2.NORM_L1) for face in faces])


def _edges(pixels: Pixels, boxes: Boxes) -> Array:
    """The contrast, from top to bottom, of the strip under each box."""
    strips = grown(boxes, -0.2)
    strips[:, 1::2] = boxes[:, 3:] + sizes(boxes)[:, 1:] * (-0.1, 0.3)
    return np.asarray(np.ptp(cut_crops(pixels, strips, 4, 12).mean((2, 3)), axis=1))


def _feet(boxes: Boxes) -> Boxes:
    feet = boxes.copy()
    feet[:, 1] += 0.4 * sizes(boxes)[:, 1]
    return feet
