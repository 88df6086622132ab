"""`shelfsight recognize`."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.console import Console

from shelfsight.app.drawings import drawing_paths, is_drawing, save_drawing
from shelfsight.app.options import Catalogs, Datasets
from shelfsight.app.problems import reporting, tell
from shelfsight.app.querying import each_bad_row
from shelfsight.app.report import print_report
from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.models import Precision
from shelfsight.core.recognition import Recognition
from shelfsight.detect.detector import DEFAULT_MIN_SCORE
from shelfsight.vision.drawing import draw_recognition
from shelfsight.vision.photos import find_photos, read_photo

if TYPE_CHECKING:
    from shelfsight.app.planogram_report import PhotoCheck
    from shelfsight.app.recognizer import Recognizer

_PHOTOS_AT_ONCE = 2

T = TypeVar("T")


def recognize(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", readable=False, help="Photos, or folders to search for them.")
    ],
    *,
    catalog: Catalogs = None,
    labels: Datasets = None,
    planogram: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List each photo's differences from it: JSON, CSV or XLSX.")
    ] = None,
    whole_image: Annotated[bool, typer.Option("--whole-image", help="Treat each photo as one product.")] = False,
    min_score: Annotated[
        float, typer.Option(metavar="S", min=0, max=1, help="The detector's threshold.")
    ] = DEFAULT_MIN_SCORE,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write annotated photos here.")
    ] = None,
    font: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, help="A font for --draw, for names not in Latin or Cyrillic."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each photo.")] = False,
    detector: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own ONNX detector or YOLO export.")
    ] = None,
    embedder: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own ONNX embedder.")] = None,
    precision: Annotated[
        Precision, typer.Option(help="half is bfloat16, where the processor has it. auto is that for shipped models.")
    ] = "auto",
) -> None:
    """Find the products in shelf photos, and name them from pack shots or labelled photos."""
    from shelfsight.app.recognizer import Recognizer

    if planogram and (whole_image or not (catalog or labels)):
        raise typer.BadParameter("needs --catalog or --labels, and a photo of a shelf", param_hint="--planogram")
    with reporting() as on_error, each_bad_row(on_error):
        photos = _find_all(paths, draw, on_error)
        if not photos:
            return
        recognizer = Recognizer(
            catalog, labels, detector=detector, embedder=embedder, precision=precision, on_error=on_error
        )
        if (catalog or labels) and not recognizer.product_ids:
            tell(
                "The catalogue is empty: there is no pack shot or label to name products from, so they get boxes only."
            )
        check = _check_against(planogram, recognizer) if planogram else None
        drawings = drawing_paths(photos, draw) if draw else {}
        console = Console()

        def read(path: Path) -> tuple[Pixels, Recognition]:
            pixels = read_photo(path)
            return pixels, recognizer.recognize(pixels, whole_image=whole_image, min_score=min_score)

        for path, reading in _overlapped(read, photos):
            try:
                pixels, recognition = reading.result()
                comparison = check and check.compare(recognition)
                if as_json:
                    compared = {"planogram": comparison.as_json()} if comparison else {}
                    print(json.dumps({"image": str(path), **recognition.as_json(), **compared}), flush=True)
                else:
                    print_report(console, str(path), recognition)
                    if comparison:
                        comparison.print(console)
                if draw:
                    marks = comparison.marks() if comparison else ()
                    save_drawing(draw_recognition(pixels, recognition, font, marks), drawings[path])
            except InputError as error:
                on_error(error)


def _check_against(planogram: Path, recognizer: "Recognizer") -> "PhotoCheck":
    from shelfsight.app.planogram_report import PhotoCheck

    return PhotoCheck(planogram, recognizer.product_ids)


def _find_all(paths: Sequence[Path], draw: Path | None, on_error: OnError) -> list[Path]:
    photos: list[Path] = []
    for path in paths:
        found = find_photos(path, on_error)
        if draw and path.is_dir() and draw.resolve().is_relative_to(path.resolve()):
            found = [photo for photo in found if not is_drawing(photo)]
        if not found:
            on_error(InputError(path, "no photos in this folder"))
        photos += found
    return list(dict.fromkeys(photos))


def _overlapped(read: Callable[[Path], T], paths: Sequence[Path]) -> Iterator[tuple[Path, Future[T]]]:
    """One photo's decoding and arithmetic, which use one core, run beside another's networks."""
    with ThreadPoolExecutor(_PHOTOS_AT_ONCE) as pool:
        under_way: deque[tuple[Path, Future[T]]] = deque()
        for path in paths:
            under_way.append((path, pool.submit(read, path)))
            if len(under_way) > _PHOTOS_AT_ONCE:
                yield under_way.popleft()
        yield from under_way
