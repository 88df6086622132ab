"""`shelfsight train classifier`, from a folder of classes to a checked ONNX file and its accuracy."""

import numpy as np

from shelfsight.adapters.onnx_inference import OnnxInference
from shelfsight.classify.classifier import INPUT, OUTPUTS, Classifier
from shelfsight.core.errors import InputError, OnError
from shelfsight.training.classifier.accuracy import Accuracy, measure
from shelfsight.training.classifier.fitting import fit_classifier
from shelfsight.training.classifier.folders import ClassPhotos, read_classes
from shelfsight.training.classifier.network import NamedClassifier
from shelfsight.training.export import export
from shelfsight.training.long_tail.splits import cut_to_imbalance, hold_out
from shelfsight.training.options import ClassFolders, ClassifierOptions
from shelfsight.training.sources import tracked

_MOST_HELD_OUT = 50
_SPLIT_SEED = 0
"""Not the run's seed, so that any two runs on a folder are tested on the same photos."""


def train_classifier(folders: ClassFolders, options: ClassifierOptions, on_error: OnError) -> Accuracy:
    """The accuracy is that of the file written."""
    train, test = _read(folders, options.side_px, on_error)
    network = fit_classifier(train, options)
    samples = train.pixels[np.linspace(0, len(train.labels) - 1, 5, dtype=int)]
    export(
        NamedClassifier(network, train.names),
        options.out,
        samples=(samples[:2], samples[2:]),
        names=(INPUT, OUTPUTS),
        free_axes=(0,),
        metadata={"kind": "classifier", "backbone": options.backbone},
    )
    options.checkpoint.unlink()

    classifier = Classifier(OnnxInference(options.out))
    predicted = [classifier.probabilities(pixels).argmax() for pixels in tracked(list(test.pixels), "Testing")]
    return measure(train.names, train.sizes, test.labels, np.array(predicted))


def _read(folders: ClassFolders, side_px: int, on_error: OnError) -> tuple[ClassPhotos, ClassPhotos]:
    if folders.test and folders.test.resolve().is_relative_to(folders.train.resolve()):
        raise InputError(folders.test, "is within the folder to train on, so its photos would be trained on too")
    train = read_classes(folders.train, side_px, on_error)
    if len(train.names) < 2:
        raise InputError(
            folders.train, f"needs a folder for each of two classes or more, and has only {train.names[0]}"
        )
    if folders.test:
        test = read_classes(folders.test, side_px, on_error, train.names)
    else:
        train, test = map(train.only, hold_out(train.labels, folders.held_out_share, _MOST_HELD_OUT, _SPLIT_SEED))
    if folders.imbalance:
        train = train.only(cut_to_imbalance(train.labels, folders.imbalance, _SPLIT_SEED))
    return train, test
