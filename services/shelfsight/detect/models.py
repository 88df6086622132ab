"""Speaks to a detector model, ours or a YOLO export: one picture in, unfiltered boxes out."""

from dataclasses import dataclass

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.errors import InputError
from shelfsight.core.ports import Inference

CELL_PX = 8
STRIDE_PX = 32
_FREE_TILE_PX = 2048
_YOLO_PADDING = (114, 114, 114)


@dataclass(frozen=True)
class Proposals:
    """`regions` holds each cell's gap and obstruction probabilities (2 x rows x columns), if the model has them."""

    boxes: Boxes
    scores: Array
    regions: Array | None = None


class DetectorModel:
    """`tile` is the largest width and height that `propose` takes. A smaller picture costs less unless `is_fixed`."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._input = inference.inputs[0]
        self.has_regions = {"boxes", "scores", "regions"} <= {output.name for output in inference.outputs}
        shape = self._input.shape
        is_yolo = len(shape) == 4 and shape[1] in (3, None) and len(inference.outputs[0].shape) == 3
        if len(inference.inputs) != 1 or not (self.has_regions or is_yolo):
            raise InputError(inference.name, "not a detector from `shelfsight train detector`, nor a YOLO export")
        self._fixed = (None, None) if self.has_regions else (shape[3], shape[2])
        self.is_fixed = any(self._fixed)
        self.tile = self._fixed[0] or _FREE_TILE_PX, self._fixed[1] or _FREE_TILE_PX

    def propose(self, pixels: Pixels) -> Proposals:
        height, width = pixels.shape[:2]
        right = self._fixed[0] - width if self._fixed[0] else -width % STRIDE_PX
        below = self._fixed[1] - height if self._fixed[1] else -height % STRIDE_PX
        if self.has_regions:
            padded = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT)
            found = self._inference.run({self._input.name: padded[None]})
            regions = found["regions"][0, :, : -(-height // CELL_PX), : -(-width // CELL_PX)]
            return Proposals(found["boxes"][0], found["scores"][0], regions)
        padded = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=_YOLO_PADDING)
        planes = (padded.transpose(2, 0, 1)[None] / np.float32(255)).astype(self._input.dtype)
        table = self._inference.run({self._input.name: planes})[self._inference.outputs[0].name]
        return self._read_yolo(table[0].astype(np.float32))

    def _read_yolo(self, table: Array) -> Proposals:
        """Every class counts as a product. The three layouts in use are told apart by shape and content."""
        if table.shape[1] == 6 and _holds_corners(table):  # Suppression built in: corners, score and class.
            return Proposals(table[:, :4], table[:, 4])
        if 5 <= table.shape[0] < table.shape[1]:  # v8 and later: centre, size and class scores, down a column.
            table = table.T
            scores = table[:, 4:].max(1)
        elif table.shape[1] >= 6:  # v5 and v7: centre, size, objectness and class scores, along a row.
            scores = table[:, 4] * table[:, 5:].max(1)
        else:
            raise InputError(self._inference.name, f"its output, of shape {table.shape}, is in no YOLO layout")
        if scores.max(initial=0) > 1:
            raise InputError(self._inference.name, "its scores pass 1; export a YOLO detection model, without masks")
        return Proposals(np.hstack([table[:, :2] - table[:, 2:4] / 2, table[:, :2] + table[:, 2:4] / 2]), scores)


def _holds_corners(table: Array) -> bool:
    """A one-class v5 model has six columns too, but among its thousands of boxes most are narrower than their x."""
    scored = table[table[:, 4] > 0]
    return bool(
        np.array_equal(table[:, 5], table[:, 5].round()) and (scored[:, 2:4] < scored[:, :2]).sum() <= len(scored) / 2
    )
