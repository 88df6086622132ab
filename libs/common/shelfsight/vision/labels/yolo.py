"""YOLO folders: a text file for each photo, and one list of class names."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from shelfsight.core.errors import InputError, OnError, raise_error
from shelfsight.vision.labels.annotation import Annotation, Label, around, reporting_faults
from shelfsight.vision.photos import is_photo

YAML_SUFFIXES = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_MOST_OVERSHOOT = 0.25


def read_yolo(root: Path, files: Sequence[Path], names_file: Path | None, on_error: OnError) -> list[Annotation]:
    """Photos are paired by where they lie. The paths in `data.yaml` are mostly of another machine, so are not used."""
    texts = {path.with_suffix(""): path for path in files if path.suffix.lower() == ".txt"}
    pairs: dict[Path, list[Path]] = {}
    for photo in filter(is_photo, files):
        stem = photo.with_suffix("")
        if text := texts.get(_in_labels_folder(stem, root)) or texts.get(stem):
            pairs.setdefault(text, []).append(photo)
    for text in texts.values():
        if text not in pairs and text.name not in _NAME_LISTS and "labels" in text.relative_to(root).parts:
            on_error(InputError(text, "there is no photo with this name in the matching images folder"))

    @cache
    def names_for(folder: Path) -> dict[int, str]:
        return _read_names(names_file or _find_names(folder, root))

    annotations = []
    for text, photos in pairs.items():
        names = names_for(text.parent)
        with reporting_faults(text, "", on_error):
            if len(photos) > 1:
                raise ValueError(f"fits several photos: {', '.join(photo.name for photo in photos)}")
            annotations.append(Annotation(text, photos[0], _read_lines(text, names), in_shares=True))
    return annotations


def _in_labels_folder(stem: Path, root: Path) -> Path:
    """`images/train/a` to `labels/train/a`, and `train/images/a` to `train/labels/a`."""
    parts = stem.relative_to(root).parts
    return root.joinpath(*("labels" if part.lower() == "images" else part for part in parts[:-1]), parts[-1])


def _find_names(folder: Path, root: Path) -> Path:
    """The nearest list, looking up to one level above the dataset, as a split's names lie beside the split."""
    levels = len(folder.relative_to(root).parts) + 1
    for parent in [folder, *folder.parents][: levels + 1]:
        configs = sorted(path for path in parent.glob("[!.]*") if path.suffix.lower() in YAML_SUFFIXES)
        configs.sort(key=lambda path: path.stem not in ("data", "dataset"))
        for path in configs:
            if "names" in _read_yaml(path):
                return path
        for name in _NAME_LISTS:
            if (parent / name).is_file():
                return parent / name
    raise InputError(root, "the YOLO labels have no class names; add data.yaml with `names`, or classes.txt")


def _read_yaml(path: Path) -> dict[str, Any]:
    with reporting_faults(path, "", raise_error):
        # BaseLoader keeps every value as text: the others read the barcode 0044 as the octal number 36.
        document = yaml.load(path.read_bytes(), yaml.BaseLoader)
    return document if isinstance(document, dict) else {}


def _read_names(path: Path) -> dict[int, str]:
    with reporting_faults(path, "", raise_error):
        if path.suffix.lower() in YAML_SUFFIXES:
            names = _read_yaml(path)["names"]
        else:
            names = path.read_text("utf-8-sig").rstrip().splitlines()
            if not all(map(str.strip, names)):
                raise ValueError("an empty line leaves it unclear which class has which number; remove it")
        numbered = {
            int(number): name for number, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
        if isinstance(names, str) or not all(isinstance(name, str) for name in numbered.values()):
            raise ValueError("`names` must be a list of names, or a map from class numbers to names")
    return numbered


def _read_lines(path: Path, names: dict[int, str]) -> list[Label]:
    labels = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if line.strip():
            with reporting_faults(path, f"line {number}", raise_error):
                labels.append(_label([float(field) for field in line.split()], names))
    return labels


def _label(fields: list[float], names: dict[int, str]) -> Label:
    """A box may be followed by a confidence or a track id. Longer lines are polygons."""
    if len(fields) < 5:
        raise ValueError("expected a class number, then centre x, centre y, width and height")
    if fields[0] not in names:
        raise ValueError(f"class {fields[0]:g} is not among the {len(names)} names")
    shares = fields[1:5] if len(fields) <= 6 else fields[1 : (len(fields) - 1) // 2 * 2 + 1]
    if not all(-_MOST_OVERSHOOT <= share <= 1 + _MOST_OVERSHOOT for share in shares):
        raise ValueError("coordinates must be shares of the photo, from 0 to 1")
    if len(shares) > 4:
        return names[int(fields[0])], around(shares)
    x, y, width, height = shares
    return names[int(fields[0])], (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
