"""`shelfsight train detector`, from photos to a checked ONNX file."""

from collections.abc import Iterator

import numpy as np
import torch

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.geometry import areas, as_boxes, intersections
from shelfsight.detect.detector import Detector
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.variety import ShelfVariety
from shelfsight.training import sources
from shelfsight.training.detector.network import DetectorNetwork
from shelfsight.training.detector.objective import DetectorObjective
from shelfsight.training.detector.samples import DetectorBatches, Example
from shelfsight.training.export import export, read_weights
from shelfsight.training.loop import fit
from shelfsight.training.options import DetectorOptions
from shelfsight.vision.crops import cut, scaled

_KIND = "detector"
_TYPICAL_PRODUCT_PX = 58
_DOUBTFUL_SCORE = 0.3
_TRUSTED_SCORE = 0.6
# Rendered shelves stay in every batch: only they show gaps and obstructions.
_LABELLED_SHARE = 0.5
_UNLABELLED_SHARE = 0.125


def train_detector(options: DetectorOptions, on_error: OnError) -> None:
    torch.manual_seed(options.seed)
    network = DetectorNetwork(pretrained=options.start_from is None)
    teacher = None
    if options.start_from:
        network.load_state_dict(read_weights(options.start_from, _KIND)[0], strict=False)
        teacher = sources.load_detector(options.start_from)

    labelled = list(_labelled_examples(options, teacher, on_error))
    if options.labels and not any(len(example.boxes) for example in labelled):
        raise InputError(options.labels[0], "no labelled box to train on")
    guessed, fronts = _self_labelled_examples(options, teacher, on_error)
    batches = DetectorBatches(
        sources.load_materials(options.artwork, options.fonts, fronts, on_error),
        [(labelled, _LABELLED_SHARE), (guessed, _UNLABELLED_SHARE)],
        options.batch_size,
    )
    fit(DetectorObjective(network), batches, options)

    shelves = ShelfVariety(Materials(), options.seed)
    traced = np.stack([shelves.render(320, 256).pixels for _ in range(2)])
    export(
        network,
        options.out,
        samples=(traced, shelves.render(448, 384).pixels[None]),
        names=("image", ("boxes", "scores", "regions")),
        free_axes=(0, 1, 2),
        metadata={"kind": _KIND},
    )
    options.checkpoint.unlink()


def _labelled_examples(options: DetectorOptions, teacher: Detector | None, on_error: OnError) -> Iterator[Example]:
    """Unless the labels are known to be complete, a product that they leave out must not be learnt as shelf."""
    if options.labels and not (teacher or options.fully_labelled):
        raise InputError(options.labels[0], "training from scratch needs every product boxed; add --fully-labelled")
    for pixels, photo in sources.read_labelled(options.labels, on_error):
        doubtful = as_boxes([])
        if teacher and not options.fully_labelled:
            seen = teacher.detect(pixels, _DOUBTFUL_SCORE).boxes
            doubtful = seen[intersections(seen, photo.boxes).sum(1) < 0.5 * areas(seen)]
        yield _at_training_scale(pixels, photo.boxes, doubtful)


def _self_labelled_examples(
    options: DetectorOptions, teacher: Detector | None, on_error: OnError
) -> tuple[list[Example], list[Pixels]]:
    """Photos labelled by the starting model, and the fronts of the products that it is surest of."""
    examples, fronts = [], []
    for pixels in sources.read_photos(options.unlabelled, "Labelling photos", on_error):
        if teacher is None:
            raise InputError(options.unlabelled[0], "unlabelled photos need a model to start from, to label them")
        found = teacher.detect(pixels, _DOUBTFUL_SCORE)
        trusted = found.scores >= _TRUSTED_SCORE
        examples.append(_at_training_scale(pixels, found.boxes[trusted], found.boxes[~trusted]))
        fronts += [sources.at_most(cut(pixels, box), 112) for box in sources.clearest_boxes(found)]
    return examples, fronts


def _at_training_scale(pixels: Pixels, boxes: Boxes, doubtful: Boxes) -> Example:
    known = np.concatenate([boxes, doubtful])
    typical = np.median(np.sqrt(areas(known))) if len(known) else max(pixels.shape) / 12
    scale = min(1.5, _TYPICAL_PRODUCT_PX / float(typical))
    return Example(scaled(pixels, scale), boxes * scale, doubtful * scale)
