"""`shelfsight classify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from shelfsight.app.problems import printable, reporting
from shelfsight.core.errors import InputError


def classify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", readable=False, help="Photos, or folders to search for them.")
    ],
    *,
    model: Annotated[Path, typer.Option(metavar="FILE", help="A model from `shelfsight train classifier`.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each photo.")] = False,
) -> None:
    """Give each photo one of the classes that a classifier was trained on."""
    from shelfsight.adapters.onnx_inference import OnnxInference
    from shelfsight.classify.classifier import ENOUGH_PX, Classifier
    from shelfsight.vision.photos import find_photos, read_photo

    with reporting() as on_error:
        classifier = Classifier(OnnxInference(model))
        for path in paths:
            if not (photos := find_photos(path, on_error)):
                on_error(InputError(path, "no photos in this folder"))
            for photo in photos:
                try:
                    candidates = classifier.candidates(read_photo(photo, ENOUGH_PX))
                except InputError as error:
                    on_error(error)
                else:
                    print(_json(photo, candidates) if as_json else _line(photo, *candidates[0]), flush=True)


def _line(photo: Path, name: str, probability: float) -> str:
    return printable(f"{photo}: {name} ({probability:.0%})")


def _json(photo: Path, candidates: list[tuple[str, float]]) -> str:
    ranked = [{"class": name, "probability": round(probability, 4)} for name, probability in candidates]
    return json.dumps({"image": str(photo), **ranked[0], "candidates": ranked})
