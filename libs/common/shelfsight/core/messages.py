"""Between protobuf messages and the arrays and results that the algorithms use."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.geometry import as_boxes
from shelfsight.core.recognition import Box, Candidate, Product, Recognition
from shelfsight.v1 import events_pb2, recognition_pb2

_HALF = np.dtype("<f2")


def to_message(recognition: Recognition) -> recognition_pb2.Recognition:
    products = [
        recognition_pb2.Product(
            box=_box_message(product.box),
            score=product.score,
            product_id=product.product_id,
            confidence=product.confidence,
            candidates=[recognition_pb2.Candidate(**vars(candidate)) for candidate in product.candidates],
        )
        for product in recognition.products
    ]
    return recognition_pb2.Recognition(
        width=recognition.width,
        height=recognition.height,
        products=products,
        gaps=map(_box_message, recognition.gaps),
        obstructions=map(_box_message, recognition.obstructions),
    )


def recognition_of(frame: events_pb2.Frame) -> Recognition:
    products = tuple(
        Product(
            _box(product.box),
            product.score,
            product.product_id or None,
            product.confidence,
            tuple(Candidate(candidate.product_id, candidate.score) for candidate in product.candidates),
        )
        for product in (facing.product for facing in frame.facings)
    )
    gaps, obstructions = tuple(map(_box, frame.gaps)), tuple(map(_box, frame.obstructions))
    return Recognition(frame.width, frame.height, products, gaps, obstructions)


def to_box_messages(boxes: Boxes) -> list[recognition_pb2.Box]:
    return [_box_message(box) for box in boxes.round().astype(int).tolist()]


def to_boxes(messages: Iterable[recognition_pb2.Box]) -> Boxes:
    return as_boxes(np.fromiter(chain.from_iterable(map(_box, messages)), np.float32))


def facing_boxes(frame: events_pb2.Frame) -> Boxes:
    return to_boxes(facing.product.box for facing in frame.facings)


def to_matrix(rows: Array) -> events_pb2.Matrix:
    return events_pb2.Matrix(columns=rows.shape[1], values=rows.astype(_HALF).tobytes())


def to_rows(matrix: events_pb2.Matrix) -> Array:
    return np.frombuffer(matrix.values, _HALF).reshape(-1, matrix.columns or 1).astype(np.float32)


def _box_message(box: Box) -> recognition_pb2.Box:
    return recognition_pb2.Box(left=box[0], top=box[1], right=box[2], bottom=box[3])


def _box(message: recognition_pb2.Box) -> Box:
    return message.left, message.top, message.right, message.bottom
