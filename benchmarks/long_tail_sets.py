"""The public sets of the long-tail benchmark, cut and split."""

import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from shelfsight.core.errors import raise_error
from shelfsight.training.classifier.folders import ClassPhotos, read_classes
from shelfsight.training.long_tail.splits import cut_to_imbalance, hold_out

CIFAR = "cifar10-lt100.tar.xz"
_SPLIT_SEED = 0


@dataclass(frozen=True)
class Split:
    train: ClassPhotos
    test: ClassPhotos


@cache
def cifar(data: Path, side_px: int, *, validation: bool) -> Split:
    """A validation split comes out of the training photos, and the test photos are then not read."""
    with TemporaryDirectory() as folder, tarfile.open(data / CIFAR) as archive:
        archive.extractall(folder, filter="data")
        root = Path(folder, "cifar10-lt100")
        train = read_classes(root / "train", side_px, raise_error)
        if validation:
            return _split(train, 0.3, 200)
        return Split(train, read_classes(root / "test", side_px, raise_error, train.names))


@cache
def trashnet(data: Path, side_px: int, imbalance: int, *, validation: bool) -> Split:
    """Fifty photos of each class are the test set. A validation split comes out of the rest, before the cut."""
    split = _split(read_classes(data / "trashnet", side_px, raise_error), 0.4, 50)
    if validation:
        split = _split(split.train, 0.4, 50)
    return Split(split.train.only(cut_to_imbalance(split.train.labels, imbalance, _SPLIT_SEED)), split.test)


def _split(photos: ClassPhotos, share: float, most: int) -> Split:
    return Split(*map(photos.only, hold_out(photos.labels, share, most, _SPLIT_SEED)))
