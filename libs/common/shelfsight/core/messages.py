"""A recognition as a protobuf message, for programs in other languages."""

from shelfsight.core.recognition import Box, Recognition
from shelfsight.v1 import recognition_pb2


def to_message(recognition: Recognition) -> recognition_pb2.Recognition:
    products = [
        recognition_pb2.Product(
            box=_box(product.box),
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
        gaps=map(_box, recognition.gaps),
        obstructions=map(_box, recognition.obstructions),
    )


def _box(box: Box) -> recognition_pb2.Box:
    return recognition_pb2.Box(left=box[0], top=box[1], right=box[2], bottom=box[3])
