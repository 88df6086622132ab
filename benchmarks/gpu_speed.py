"""4K frames a second through detection and embedding on a GPU, each seen for the first time.

With --triton, it is the services' own path. Without, the same cutting code and networks run in each worker, in PyTorch.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import torch
from steady import SteadyShelf

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.gpu.crops import cut_crops, decode
from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.app.system import triton_name
from shelfsight.core.arrays import Array
from shelfsight.core.models import SHIPPED_DETECTOR, SHIPPED_EMBEDDER
from shelfsight.core.names import digest
from shelfsight.core.ports import Inference
from shelfsight.core.settings.servers import TritonSettings
from shelfsight.detect.detector import Detector
from shelfsight.detect.models import DetectorModel
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.training.detector.network import DetectorNetwork
from shelfsight.training.embedder.network import EmbedderNetwork
from shelfsight.training.export import read_weights
from shelfsight.vision.stored_photos import StoredPhotos

_PHOTOS = 4


class Direct:
    """The inference port over a PyTorch function, with an ONNX file's names and shapes."""

    def __init__(self, like: Path, function: Callable[[Mapping[str, Array]], dict[str, torch.Tensor]]) -> None:
        model = OnnxInference(like)
        self.name, self.inputs, self.outputs, self._function = model.name, model.inputs, model.outputs, function

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        with torch.inference_mode():
            return {name: tensor.float().cpu().numpy() for name, tensor in self._function(inputs).items()}


def direct_models(device: torch.device) -> tuple[Inference, Inference, Inference]:
    weights, metadata = read_weights(SHIPPED_EMBEDDER, "embedder")
    side_px = int(metadata["side_px"])
    embedder = EmbedderNetwork(metadata["backbone"], side_px, pretrained=False)
    detector = DetectorNetwork(pretrained=False)
    for network, state in ((embedder, weights), (detector, read_weights(SHIPPED_DETECTOR, "detector")[0])):
        network.load_state_dict(state, strict=False)
        network.eval().to(device)
    half = torch.autocast(device.type, torch.float16, enabled=device.type == "cuda")

    def detect(inputs: Mapping[str, Array]) -> dict[str, torch.Tensor]:
        with half:
            raw = detector.raw(torch.tensor(next(iter(inputs.values())), device=device))
        boxes, scores, regions = detector.decode(raw.float())
        return {"boxes": boxes, "scores": scores.sigmoid(), "regions": regions.sigmoid()}

    def cut_and_embed(inputs: Mapping[str, Array]) -> dict[str, torch.Tensor]:
        crops = cut_crops(decode(inputs["jpeg"].tobytes(), device), inputs["boxes"].tolist(), side_px, side_px)
        with half:
            return {"vectors": embedder(crops)}

    return Direct(SHIPPED_DETECTOR, detect), OnnxInference(SHIPPED_EMBEDDER), Direct(SHIPPED_EMBEDDER, cut_and_embed)


def triton_models(address: str) -> tuple[Inference, ...]:
    from shelfsight.adapters.triton_inference import TritonInference

    files = {"detector": SHIPPED_DETECTOR, "embedder": SHIPPED_EMBEDDER, "cutter": SHIPPED_EMBEDDER}
    names = (triton_name(role, digest(path.read_bytes())) for role, path in files.items())
    return tuple(TritonInference(TritonSettings(address=address), name) for name in names)


def work(folder: Path, options: argparse.Namespace) -> tuple[float, float, int]:
    """When this worker began and ended its timed frames, and the products that it embedded in them."""
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    models = triton_models(options.triton) if options.triton else direct_models(torch.device(options.device))
    finder, photos = DetectorModel(models[0]), StoredPhotos(FolderBlobs(folder), kept=0)
    detector, embedder = Detector(finder, finder), Embedder(models[1], load_cutter=lambda: models[2])

    def read(number: int) -> int:
        key = str(number % _PHOTOS)
        return len(embedder.embed_stored(photos, key, key, fronts_of(detector.detect(photos.pixels(key, key)).boxes)))

    read(0)
    start = time.time()
    products = sum(map(read, range(options.frames)))
    return start, time.time(), products


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triton", metavar="ADDRESS", help="serving a repository written with triton.gpu on")
    parser.add_argument("--device", default="cuda", help="without Triton")
    parser.add_argument("--workers", type=int, default=12)
    parser.add_argument("--frames", type=int, default=200, help="for each worker")
    options = parser.parse_args()
    spawning = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(options.workers, spawning) as pool:
        for number, frame in enumerate(islice(SteadyShelf(900_043, (3840, 2160), facings=150).frames(1), _PHOTOS)):
            Path(folder, str(number)).write_bytes(frame.jpeg)
        jobs = [pool.submit(work, Path(folder), options) for _ in range(options.workers)]
        starts, ends, products = zip(*(job.result() for job in jobs), strict=True)
    frames = options.frames * options.workers
    way = f"through Triton at {options.triton}" if options.triton else f"directly on {options.device}, with no Triton"
    print(f"{frames / (max(ends) - min(starts)):.1f} frames a second, of {sum(products) / frames:.0f} products, {way}")


if __name__ == "__main__":
    main()
