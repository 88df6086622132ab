"""`make bench`: time of the six stages in one process, through `replay` and through gRPC."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
from PIL import Image
from speed import Case, render

from shelfsight.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from shelfsight.v1.records_pb2 import Label
from shelfsight.v1.shelf_pb2 import ShelfState

_CASES = (
    Case("720p", (1280, 720), 30, 10),
    Case("4K", (3840, 2160), 150, 10),
    Case("4K, crowded", (3840, 2160), 2000, 40),
)
_FRAMES = 6
_CAMERA = "store/cam"
_SHELFSIGHT = str(Path(sys.executable).with_name("shelfsight"))


def retaken(photo: Path, folder: Path) -> list[Path]:
    """Each a little darker, so that none is a frozen frame."""
    folder.mkdir(parents=True)
    paths = [folder / f"20260302T{hour:02}0000Z.jpg" for hour in range(_FRAMES)]
    for hour, path in enumerate(paths):
        Image.open(photo).point([max(0, level - hour) for level in range(256)] * 3).save(path, quality=92)
    return paths


def time_replay(frames: Path, catalog: Path, data: Path) -> float:
    command = [_SHELFSIGHT, "replay", str(frames), "--catalog", str(catalog), "--json", "--data-dir", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        ends = [time.perf_counter() for _ in process.stdout]
    return statistics.median(later - earlier for earlier, later in pairwise(ends))


def time_service(address: str, photos: list[Path]) -> tuple[int, float, float, float]:
    """Places, and seconds from an upload to the shelf's state, from a labelling to it, and to read it."""
    channel = grpc.insecure_channel(address)
    ingest, query = ingest_pb2_grpc.IngestServiceStub(channel), query_pb2_grpc.QueryServiceStub(channel)

    def shelf() -> ShelfState:
        return query.GetShelf(query_pb2.GetShelfRequest(shelf=_CAMERA)).state

    def timed(action: Callable[[], object], is_done: Callable[[ShelfState], object] = bool) -> float:
        start = time.perf_counter()
        action()
        while not is_done(shelf()):
            time.sleep(0.02)
        return time.perf_counter() - start

    def upload(photo: Path) -> float:
        request, last = ingest_pb2.UploadFrameRequest(camera=_CAMERA, photo=photo.read_bytes()), shelf().frame_id
        return timed(lambda: ingest.UploadFrame(request), lambda state: state.frame_id != last)

    frame_s, state = statistics.median(map(upload, photos)), shelf()
    labels = [Label(box=place.box, product_id=place.product_id) for place in state.places if place.product_id]
    labelling = query_pb2.SubmitLabelsRequest(camera=_CAMERA, frame_id=state.frame_id, labels=labels, author="bench")
    label_s = timed(lambda: query.SubmitLabels(labelling), lambda state: any(one.label_id for one in state.places))
    return len(state.places), frame_s, label_s, statistics.quantiles((timed(list) for _ in range(300)), n=100)[-1]


def main() -> None:
    print(
        f"\n{'All six stages':20} places  replay, s a frame  upload to state, s  labels to state, s  GetShelf p99, ms"
    )
    for case in _CASES:
        with TemporaryDirectory() as name:
            folder = Path(name)
            photo, catalog, _ = render(case, folder)
            photos = retaken(photo, folder / "frames" / _CAMERA)
            replay_s = time_replay(folder / "frames", catalog, folder / "data")
            command, env = (
                [_SHELFSIGHT, "run", "--data-dir", str(folder / "data")],
                {"SHELFSIGHT_LISTEN": "127.0.0.1:0", "SHELFSIGHT_WEB__LISTEN": "127.0.0.1:0"},
            )
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
                try:
                    assert process.stderr
                    (address,) = re.findall(r"127\.0\.0\.1:\d+", process.stderr.readline())
                    places, frame_s, label_s, read_s = time_service(address, photos)
                finally:
                    process.terminate()
        print(f"{case.name:20} {places:6} {replay_s:18.2f} {frame_s:19.2f} {label_s:19.2f} {read_s * 1000:17.1f}")


if __name__ == "__main__":
    main()
