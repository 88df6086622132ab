"""COCO JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from shelfsight.core.arrays import Array
from shelfsight.core.errors import InputError, OnError
from shelfsight.vision.labels.annotation import Annotation, Label, declared_size, reporting_faults

Fields: TypeAlias = Mapping[str, Any]
CocoPhoto: TypeAlias = tuple[Fields, Sequence[tuple[Array, str, Fields]]]
"""Its own fields, `file_name` among them, and its labels: a box, a name and any other fields."""


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations"} <= document.keys()


def read_coco(source: Path, document: Any, on_error: OnError) -> list[Annotation]:
    names = {
        str(category["id"]): "" if category["name"] is None else str(category["name"])
        for category in document["categories"]
    }
    entries = defaultdict(list)
    for entry in document["annotations"]:
        # A crowd box covers many products, so it is an example of none.
        if str(entry.get("iscrowd")) not in ("1", "True"):
            entries[str(entry["image_id"])].append(entry)
    if len({str(image["id"]) for image in document["images"]}) < len(document["images"]):
        raise ValueError("two images have the same id, so their boxes cannot be told apart")

    annotations = []
    for image in document["images"]:
        own = entries.pop(str(image["id"]), [])
        with reporting_faults(source, f"image {image.get('file_name', image['id'])}", on_error):
            size = declared_size(image.get("width"), image.get("height"))
            annotations.append(Annotation(source, (str(image["file_name"]),), [_label(e, names) for e in own], size))
    for image_id in entries:
        on_error(InputError(source, f"has boxes for image {image_id}, which is not in its list of images"))
    return annotations


def _label(entry: Any, names: dict[str, str]) -> Label:
    category = str(entry["category_id"])
    if category not in names:
        raise ValueError(f"category {category} is not in the list of categories")
    if len(entry["bbox"]) != 4:
        raise ValueError(f"a bbox must be x, y, width and height, not {entry['bbox']}")
    left, top, width, height = map(float, entry["bbox"])
    return names[category], (left, top, left + width, top + height)


def write_coco(path: Path, photos: Sequence[CocoPhoto]) -> None:
    names = sorted({name for _, labels in photos for _, name, _ in labels})
    categories = {name: number for number, name in enumerate(names, 1)}
    annotations: list[Fields] = []
    for image_id, (_, labels) in enumerate(photos, 1):
        for box, name, fields in labels:
            left, top, right, bottom = box.tolist()
            width, height = right - left, bottom - top
            place = {"bbox": [left, top, width, height], "area": width * height, "iscrowd": 0}
            annotations.append(
                {"id": len(annotations) + 1, "image_id": image_id, "category_id": categories[name], **place, **fields}
            )
    document = {
        "images": [{"id": image_id, **fields} for image_id, (fields, _) in enumerate(photos, 1)],
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
        "annotations": annotations,
    }
    path.write_text(json.dumps(document, indent=1))
