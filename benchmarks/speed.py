"""Recognition through the command line and Python, and on a steady camera, beside the published recipe."""

import io
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import shelfsight.app  # noqa: F401  Before NumPy, as in the command, for its OpenBLAS setting.

_PHOTOS = 12
_WARM_UP = 2


@dataclass(frozen=True)
class Inputs:
    photos: list[Path]
    catalog: Path
    products: float
    pack_shots: int
    reference_s: float
    peer_s: float
    search_s: float


def rendered(size: tuple[int, int], facings: int, families: int, photos: int, folder: Path) -> Inputs:
    """One shelf, saved at a different quality each time, so that nothing can be remembered."""
    from PIL import Image
    from recipe import time_recipe

    from shelfsight.simulator.showcase import render_showcase

    showcase = render_showcase(900_041, size, facings, families=families)
    _, catalog = showcase.save(folder)
    image, paths = Image.fromarray(showcase.shelf.pixels), [folder / f"{number}.jpg" for number in range(photos)]
    for number, path in enumerate(paths):
        image.save(path, quality=92 - number)
    shots = len(list(catalog.iterdir()))
    recipe = time_recipe([(image, showcase.shelf.boxes)], shots)
    return Inputs(paths, catalog, len(showcase.shelf.boxes), shots, **vars(recipe))


def webmarket(data: Path, _: Path) -> Inputs:
    """It has no catalogue of its own, and without one nothing would be embedded."""
    from PIL import Image
    from recipe import time_recipe

    from shelfsight.vision.labels.dataset import read_labels

    photos, catalog = read_labels(data / "webmarket"), data / "crackers/catalog"
    shots, products = len(list(catalog.iterdir())), statistics.mean(len(photo.boxes) for photo in photos)
    recipe = time_recipe([(Image.open(photo.path).convert("RGB"), photo.boxes) for photo in photos], shots)
    return Inputs([photo.path for photo in photos], catalog, products, shots, **vars(recipe))


def time_python(inputs: Inputs) -> float:
    """Mean seconds from a path to its answer, one photo at a time."""
    from shelfsight.app.recognizer import Recognizer

    recognizer = Recognizer(inputs.catalog)
    return _mean_step([(recognizer.recognize(photo), time.perf_counter())[1] for photo in inputs.photos])


def time_command(photos: Sequence[Path], catalog: Path) -> tuple[list[float], float]:
    """Seconds from the start to each answer, and peak megabytes."""
    command = [Path(sys.executable).with_name("shelfsight"), "recognize", *photos, "--catalog", catalog, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        ends = [time.perf_counter() - start for _ in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status or len(ends) != len(photos):
        sys.exit("shelfsight recognize failed")
    return ends, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def steady_rows(folder: Path) -> list[str]:
    """Each camera is timed over a whole period, so one full pass counts towards its mean."""
    from PIL import Image
    from recipe import time_recipe
    from steady import SteadyShelf
    from steady_camera import FULL_PASS_EVERY, Cameras

    rows = []
    for name, size in (("4K", (3840, 2160)), ("1080p", (1920, 1080))):
        shelf = SteadyShelf(900_042, size, facings=150)
        first, second = (list(islice(shelf.frames(seed), FULL_PASS_EVERY)) for seed in (1, 2))
        cameras = Cameras(shelf, folder / name)
        _, alone_s = cameras.watch({"a": first})
        _, together_s = cameras.watch({"b": first, "c": second})
        photos = [(Image.open(io.BytesIO(frame.jpeg)).convert("RGB"), frame.boxes) for frame in first[::8]]
        recipe = time_recipe(photos, len(shelf.products))
        times = (_beside(seconds, recipe.reference_s, recipe.peer_s) for seconds in (together_s, alone_s))
        products = statistics.mean(len(boxes) for _, boxes in photos)
        rows.append(_row(name, f"{products:.0f}", f"{recipe.reference_s:.1f} s", f"{recipe.peer_s:.1f} s", *times))
    return rows


def _mean_step(ends: Sequence[float]) -> float:
    return (ends[-1] - ends[_WARM_UP - 1]) / (len(ends) - _WARM_UP)


def _beside(seconds: float, reference_s: float, peer_s: float) -> str:
    return f"{1000 * seconds:,.0f} ms: {reference_s / seconds:.0f}x, {peer_s / seconds:.0f}x"


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _heading(*titles: str) -> str:
    return f"\n{_row(*titles)}\n{'|---' * len(titles)}|"


def main() -> None:
    cases: list[tuple[str, Callable[[Path], Inputs]]] = [
        ("720p", partial(rendered, (1280, 720), 30, 10, _PHOTOS)),
        ("4K", partial(rendered, (3840, 2160), 130, 10, 2 * _PHOTOS)),
        ("4K", partial(rendered, (3840, 2160), 130, 320, _PHOTOS)),
        ("4K", partial(rendered, (3840, 2160), 1000, 40, _PHOTOS // 2)),
        ("8K", partial(rendered, (7680, 4320), 1800, 40, _PHOTOS // 2)),
    ]
    if data := os.environ.get("SHELFSIGHT_DATA"):
        cases.insert(0, ("WebMarket", partial(webmarket, Path(data))))
    print(
        f"On {os.cpu_count()} cores. Each time is followed by how much faster it is than the reference, and the peer."
    )
    recipe = "Reference", "Peer", "Their search"
    print(_heading("Photo", "Products", "Pack shots", *recipe, "Command", "Python", "First answer", "Peak memory"))
    # A child's peak memory starts from its parent's, so everything heavy happens in a helper process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper:
        for name, prepare in cases:
            with TemporaryDirectory() as folder:
                inputs = helper.submit(prepare, Path(folder)).result()
                (first_s,), _ = time_command(inputs.photos[:1], inputs.catalog)
                ends, megabytes = time_command(inputs.photos, inputs.catalog)
                ours = _mean_step(ends), helper.submit(time_python, inputs).result()
            counts = name, f"{inputs.products:,.0f}", f"{inputs.pack_shots:,}"
            theirs = f"{inputs.reference_s:.1f} s", f"{inputs.peer_s:.1f} s", f"{1000 * inputs.search_s:.0f} ms"
            times = (_beside(seconds, inputs.reference_s, inputs.peer_s) for seconds in ours)
            print(_row(*counts, *theirs, *times, f"{first_s:.1f} s", f"{megabytes:,.0f} MB"), flush=True)
        print(_heading("Steady camera", "Products", "Reference", "Peer", "Two cameras at once", "One camera"))
        with TemporaryDirectory() as folder:
            print(*helper.submit(steady_rows, Path(folder)).result(), sep="\n")


if __name__ == "__main__":
    main()
