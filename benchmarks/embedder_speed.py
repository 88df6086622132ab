"""The shipped embedder's time for one crop on one core: the network alone, and with cutting and resizing."""

import timeit

import cv2
import numpy as np

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.models import SHIPPED_EMBEDDER
from shelfsight.embed.embedder import Embedder
from shelfsight.simulator.showcase import render_showcase
from shelfsight.vision.crops import cut_crops


def main() -> None:
    cv2.setNumThreads(1)
    shelf = render_showcase(900_001, (3840, 2160), facings=150).shelf
    network = OnnxInference(SHIPPED_EMBEDDER, threads=1)
    embedder, side_px = Embedder(network), network.inputs[0].shape[1] or 0
    batches = np.array_split(cut_crops(shelf.pixels, shelf.boxes, side_px, side_px), len(shelf.boxes) // 8)
    for title, work in (
        ("the network", lambda: [network.run({"crops": batch}) for batch in batches]),
        ("with cutting from a 4K frame", lambda: embedder.embed(shelf.pixels, shelf.boxes)),
    ):
        median_s = np.median(timeit.repeat(work, number=1, repeat=7))
        print(f"embedder, {title}: {1000 * median_s / len(shelf.boxes):.2f} ms a crop on one core")


if __name__ == "__main__":
    main()
