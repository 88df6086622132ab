"""Reads a labelled dataset in whichever formats it holds."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shelfsight.core.arrays import Array, Boxes
from shelfsight.core.errors import InputError, OnError, raise_error
from shelfsight.core.geometry import as_boxes, sizes
from shelfsight.core.products import clean_product_id, product_key
from shelfsight.vision.labels.annotation import Annotation, reporting_faults
from shelfsight.vision.labels.coco import is_coco, read_coco
from shelfsight.vision.labels.finder import PhotoFinder
from shelfsight.vision.labels.label_studio import is_label_studio, read_label_studio
from shelfsight.vision.labels.placement import upright_boxes
from shelfsight.vision.labels.xml_formats import read_xml
from shelfsight.vision.labels.yolo import YAML_SUFFIXES, read_yolo
from shelfsight.vision.photos import find_files, is_photo, read_header


@dataclass(frozen=True)
class LabelledPhoto:
    """Boxes are pixels of the upright photo. Other products in it may have no box."""

    path: Path
    boxes: Boxes
    product_ids: list[str]


def read_labels(dataset: Path, on_error: OnError = raise_error) -> list[LabelledPhoto]:
    """`dataset` is a folder, or one label file that lies above or beside its photos."""
    if not dataset.exists():
        raise InputError(dataset, "no such file or folder")
    dataset = Path(os.path.abspath(dataset))
    root = dataset if dataset.is_dir() else dataset.parent
    if root.name.lower() in ("annotations", "labels"):
        root = root.parent
    files = find_files(root, on_error)

    # Faults are passed on afterwards, so that a callback which raises is not mistaken for one more fault.
    faults: list[InputError] = []
    annotations = _read_annotations(dataset, root, files, faults.append)
    if not annotations and not faults:
        raise InputError(dataset, "found no YOLO, COCO, Label Studio, CVAT or Pascal VOC labels")
    photos = _place(annotations, PhotoFinder(filter(is_photo, files)), faults.append)
    for fault in faults:
        on_error(fault)
    return photos


def _read_annotations(dataset: Path, root: Path, files: Sequence[Path], on_error: OnError) -> list[Annotation]:
    if dataset.is_file() and dataset.suffix.lower() in YAML_SUFFIXES:
        return read_yolo(root, files, dataset, on_error)
    annotations = read_yolo(root, files, None, on_error) if dataset.is_dir() else []
    for path in [path for path in files if path.is_relative_to(dataset)]:
        with reporting_faults(path, "", on_error):
            if path.suffix.lower() == ".xml":
                annotations += read_xml(path, on_error)
            elif path.suffix.lower() == ".json":
                document = json.loads(path.read_bytes())
                if is_coco(document):
                    annotations += read_coco(path, document, on_error)
                elif is_label_studio(document):
                    annotations += read_label_studio(path, document, on_error)
    return annotations


def _place(annotations: Sequence[Annotation], finder: PhotoFinder, on_error: OnError) -> list[LabelledPhoto]:
    labels: dict[Path, list[tuple[str, Array]]] = defaultdict(list)
    for annotation in annotations:
        photo = annotation.photo
        with reporting_faults(annotation.source, "", on_error):
            path = photo if isinstance(photo, Path) else finder.find(photo, annotation.source)
            with reporting_faults(annotation.source, path.name, raise_error):
                boxes = upright_boxes(annotation, *read_header(path))
                product_ids = [clean_product_id(name) for name, _ in annotation.labels]
            labels[path] += zip(product_ids, boxes, strict=True)
    return [_without_repeats(path, labels[path]) for path in sorted(labels)]


def _without_repeats(path: Path, labels: Sequence[tuple[str, Array]]) -> LabelledPhoto:
    """A stray click leaves a box with no area, and some exports list a box several times."""
    unique = {(product_key(name), *np.round(box)): (name, box) for name, box in labels if sizes(box).min() >= 1}
    return LabelledPhoto(path, as_boxes([box for _, box in unique.values()]), [name for name, _ in unique.values()])
