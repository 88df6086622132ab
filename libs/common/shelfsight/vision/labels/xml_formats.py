"""CVAT for images, and Pascal VOC."""

from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from shelfsight.core.errors import OnError
from shelfsight.vision.labels.annotation import (
    Annotation,
    Label,
    around,
    around_rotated,
    declared_size,
    reporting_faults,
)


def read_xml(source: Path, on_error: OnError) -> list[Annotation]:
    """Nothing, for XML of any other kind."""
    root = ElementTree.fromstring(source.read_bytes().lstrip())
    if root.tag == "annotation":
        return [_read_voc(source, root)]
    return _read_cvat(source, root, on_error) if root.tag == "annotations" else []


def _read_cvat(source: Path, root: Element, on_error: OnError) -> list[Annotation]:
    if root.find("track") is not None:
        raise ValueError("this is CVAT's video format; export the task as 'CVAT for images'")
    annotations = []
    for image in root.iterfind("image"):
        with reporting_faults(source, f"image {image.get('name')}", on_error):
            labels = [_cvat_label(shape) for shape in image if shape.tag in ("box", "polygon")]
            size = declared_size(image.get("width"), image.get("height"))
            annotations.append(Annotation(source, (image.attrib["name"],), labels, size))
    return annotations


def _cvat_label(shape: Element) -> Label:
    name = shape.attrib["label"]
    if shape.tag == "polygon":
        return name, around([point.split(",") for point in shape.attrib["points"].split(";")])
    box = left, top, right, bottom = [float(shape.attrib[edge]) for edge in ("xtl", "ytl", "xbr", "ybr")]
    return name, around_rotated(box, float(shape.get("rotation", 0)), ((left + right) / 2, (top + bottom) / 2))


def _read_voc(source: Path, root: Element) -> Annotation:
    labels: list[Label] = []
    for thing in root.iterfind("object"):
        edges = {edge.tag: edge.text or "" for edge in thing.iterfind("bndbox/*")}
        left, top, right, bottom = (float(edges[edge]) for edge in ("xmin", "ymin", "xmax", "ymax"))
        # VOC numbers pixels from 1, and includes the last.
        labels.append((thing.findtext("name", ""), (left - 1, top - 1, right, bottom)))
    # Files get renamed in pairs while the name inside stays, so the file's own name is the better guide.
    names = source.name, root.findtext("filename", "").strip()
    return Annotation(source, names, labels, declared_size(root.findtext("size/width"), root.findtext("size/height")))
