"""The shipped embedder's time for one crop on one core, cutting and resizing included."""

import timeit

import cv2

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.core.models import SHIPPED_EMBEDDER
from shelfsight.embed.embedder import Embedder
from shelfsight.simulator.showcase import render_showcase


def main() -> None:
    cv2.setNumThreads(1)
    shelf = render_showcase(900_001, (3840, 2160), facings=150).shelf
    embedder = Embedder(OnnxInference(SHIPPED_EMBEDDER, threads=1))
    times_s = sorted(timeit.repeat(lambda: embedder.embed(shelf.pixels, shelf.boxes), number=1, repeat=7))
    print(f"embedder: {1000 * times_s[3] / len(shelf.boxes):.2f} ms a crop on one core")


if __name__ == "__main__":
    main()
