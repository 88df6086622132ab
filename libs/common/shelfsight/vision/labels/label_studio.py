"""Label Studio's JSON export, full or minimal."""

from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from shelfsight.core.errors import OnError
from shelfsight.vision.labels.annotation import (
    Annotation,
    Label,
    around,
    around_rotated,
    declared_size,
    reporting_faults,
)
from shelfsight.vision.photos import is_photo

_NAME_KEYS = ("rectanglelabels", "polygonlabels", "labels", "choices", "taxonomy")


def is_label_studio(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and ("annotation_id" in first or "image" in first or "data" in first)


def read_label_studio(source: Path, tasks: Any, on_error: OnError) -> list[Annotation]:
    annotations = []
    for number, task in enumerate(tasks, 1):
        with reporting_faults(source, f"task {task.get('id', number)}", on_error):
            regions = _full_regions(task) if "data" in task else _minimal_regions(task)
            if not regions:
                continue
            size = declared_size(regions[0].get("original_width"), regions[0].get("original_height"))
            labels = [_label(region, size) for region in regions]
            annotations.append(Annotation(source, _photo_names(task), labels, size, in_shares=size is None))
    return annotations


def _full_regions(task: Any) -> list[Any]:
    """From the annotation that stands: never a prediction or a cancelled one, and the latest of several."""
    standing = [annotation for annotation in task.get("annotations", []) if not annotation.get("was_cancelled")]
    if not standing:
        return []
    standing.sort(key=lambda annotation: (bool(annotation.get("ground_truth")), annotation.get("updated_at") or ""))
    # A box and its name can be two results with one id.
    regions: dict[Any, dict[str, Any]] = defaultdict(dict)
    for position, result in enumerate(standing[-1]["result"]):
        regions[result.get("id", position)] |= result | result.get("value", {})
    return list(filter(_is_box, regions.values()))


def _minimal_regions(task: Any) -> list[Any]:
    return [region for field in task.values() if isinstance(field, list) for region in field if _is_box(region)]


def _is_box(region: Any) -> bool:
    return isinstance(region, dict) and ("points" in region or {"x", "height"} <= region.keys())


def _label(region: Any, size: tuple[float, float] | None) -> Label:
    name = next((region[key][0] for key in _NAME_KEYS if region.get(key)), "")
    name = str(name[-1] if isinstance(name, list) else name)
    per_percent = np.array(size or (1, 1)) / 100
    if "points" in region:
        return name, around(np.array(region["points"], float) * per_percent)
    left, top = per_percent * (float(region["x"]), float(region["y"]))
    width, height = per_percent * (float(region["width"]), float(region["height"]))
    degrees = float(region.get("rotation") or 0)
    if degrees and size is None:
        raise ValueError("a rotated box needs original_width and original_height")
    return name, around_rotated((left, top, left + width, top + height), degrees, pivot=(left, top))


def _photo_names(task: Any) -> tuple[str, ...]:
    """An uploaded file is renamed `1a2b3c4d-<name>`, with underscores for spaces; `PhotoFinder` allows for those."""
    for field in task.get("data", task).values():
        if isinstance(field, str):
            address = PurePosixPath(unquote(field.split("?d=")[-1].split("?")[0]))
            if is_photo(Path(address)):
                prefix, dash, rest = address.name.partition("-")
                uploaded = dash and len(prefix) == 8 and set(prefix) <= set("0123456789abcdef")
                return (str(address), rest) if uploaded else (str(address),)
    raise ValueError("its data names no photo")
