"""Every format, with its traps, must give the same two boxes on a photo of 200 x 100."""

import json

import numpy as np
import pytest
from PIL import Image

from shelfsight.core.errors import InputError
from shelfsight.vision.labels.dataset import read_labels

EXPECTED = {"0044": [20, 10, 60, 50], "Чай & Co": [150, 50, 200, 100]}
YOLO_LINES = "0 0.2 0.3 0.2 0.4\n1 0.875 0.75 0.25 0.5\n"
YOLO_NAMES = "path: C:\\Users\\x\\shelves\ntrain: ..\\train\nnames: [0044, Чай & Co]\n"


def write(root, files):
    """None stands for the photo."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (200, 100)).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8", newline="")
    return root


def coco(boxes=((20, 10, 40, 40), (150, 50, 50, 50)), **image):
    return {
        "images": [{"id": 5, "file_name": "a.jpg", "width": 200, "height": 100} | image],
        "categories": [{"id": 3, "name": "0044"}, {"id": 90, "name": "Чай & Co"}],
        "annotations": [{"image_id": 5, "category_id": c, "bbox": box} for c, box in zip((3, 90), boxes, strict=False)],
    }


def region(name, x, y, width, height, rotation=0):
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation, "rectanglelabels": [name]}
    return {"original_width": 200, "original_height": 100, "value": value}


REGIONS = [region("0044", 10, 10, 20, 40), region("Чай & Co", 100, 50, 25, 50, rotation=90)]
WRONG = [region("wrong", 0, 0, 50, 50)]
STUDIO = {
    "data": {"image": "/data/upload/7/0a1b2c3d-my_a.jpg"},
    "predictions": [{"result": WRONG}],
    "annotations": [
        {"result": REGIONS, "updated_at": "2026-03-02"},
        {"result": WRONG, "updated_at": "2026-03-01"},
        {"result": WRONG, "updated_at": "2026-03-03", "was_cancelled": True},
    ],
}
STUDIO_MINIMAL = {"image": "/data/local-files/?d=shop/my%20a.jpg", "label": [r | r["value"] for r in REGIONS]}
CVAT = """<annotations><image name="day1/a.jpg" width="200" height="100">
<box label="0044" xtl="20.0" ytl="10.0" xbr="60.0" ybr="50.0" rotation="90"/>
<polygon label="Чай &amp; Co" points="150,50;200,60;170,100"/></image></annotations>"""
VOC = """<annotation><filename>before-renaming.jpg</filename><size><width>0</width><height>0</height></size>
<object><name>0044</name><bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>50</ymax></bndbox></object>
<object><name> Чай&#160;&amp; Co </name><bndbox><xmin>151</xmin><ymin>51</ymin><xmax>200</xmax><ymax>100</ymax></bndbox>
</object></annotation>"""

DATASETS = {
    "yolo, images/train": {"images/train/a.jpg": None, "labels/train/a.txt": YOLO_LINES, "data.yaml": YOLO_NAMES},
    "yolo, train/images": {
        "train/images/a.jpg": None,
        "train/images/unlabelled.jpg": None,
        "train/labels/a.txt": YOLO_LINES,
        "data.yaml": "names:\n  1: Чай & Co\n  0: 0044\n",
        "planogram.json": {"width": 1},
        "README.txt": "Shelves",
    },
    "yolo, flat, from Windows": {
        "a.jpg": None,
        "a.txt": "\ufeff" + YOLO_LINES.replace("\n", " \r\n\r\n"),
        "classes.txt": "\ufeff0044\r\nЧай & Co\r\n\r\n",
    },
    "yolo, untidy": {
        "a.jpg": None,
        "a.txt": "0 0.2 0.3 0.2 0.4 0.97\n" * 3 + "1 0.88 0.76 0.26 0.52\n0 0.5 0.5 0 0\n",
        "data.yaml": YOLO_NAMES,
    },
    "yolo, polygons": {
        "a.jpg": None,
        "a.txt": "0 0.1 0.1 0.3 0.1 0.3 0.5\n1 0.75 0.5 1 0.5 1 1 0.75 1\n",
        "data.yaml": YOLO_NAMES,
    },
    "coco": {"images/a.jpg": None, "annotations/all.json": coco(file_name="D:\\shots\\A.JPG")},
    "coco, photos since halved": {
        "a.jpg": None,
        "c.json": coco([(40, 20, 80, 80), (300, 100, 100, 100)], width=400, height=200),
    },
    "coco, size swapped": {"a.jpg": None, "c.json": coco(width=100, height=200)},
    "label studio": {"my a.jpg": None, "export.json": [STUDIO, {"data": {"image": "b.jpg"}, "annotations": []}]},
    "label studio, minimal": {"my a.jpg": None, "export.json": [STUDIO_MINIMAL]},
    "cvat": {"images/day1/a.jpg": None, "images/day2/a.jpg": None, "annotations.xml": CVAT},
    "voc": {"JPEGImages/a.jpg": None, "Annotations/a.xml": VOC},
    "two formats at once": {"a.jpg": None, "a.xml": VOC, "c.json": coco()},
}


def assert_expected(photos):
    (photo,) = photos
    assert sorted(photo.product_ids) == list(EXPECTED)
    np.testing.assert_allclose(photo.boxes, [EXPECTED[name] for name in photo.product_ids], atol=0.01)


@pytest.mark.parametrize("name", DATASETS)
def test_a_folder_in_any_format(tmp_path, name):
    assert_expected(read_labels(write(tmp_path, DATASETS[name])))


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("coco", "annotations/all.json"),
        ("voc", "Annotations"),
        ("yolo, images/train", "data.yaml"),
        ("yolo, train/images", "train"),
        ("yolo, train/images", "train/labels"),
    ],
)
@pytest.mark.parametrize("from_inside", [False, True])
def test_one_file_or_split_of_a_dataset(tmp_path, monkeypatch, name, entry, from_inside):
    path = write(tmp_path, DATASETS[name]) / entry
    if from_inside:
        monkeypatch.chdir(path.parent)
        path = path.relative_to(path.parent)

    assert_expected(read_labels(path))


@pytest.mark.parametrize(
    ("orientation", "stored_boxes"),
    [
        (5, [(10, 20, 40, 40), (50, 150, 50, 50)]),
        (6, [(10, 140, 40, 40), (50, 0, 50, 50)]),
        (7, [(50, 140, 40, 40), (0, 0, 50, 50)]),
        (8, [(50, 20, 40, 40), (0, 150, 50, 50)]),
    ],
)
def test_boxes_drawn_on_a_rotated_photos_stored_pixels(tmp_path, orientation, stored_boxes):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", (100, 200)).save(tmp_path / "a.jpg", exif=exif)

    assert_expected(read_labels(write(tmp_path, {"c.json": coco(stored_boxes, width=100, height=200)})))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": YOLO_LINES}, "no class names"),
        ({"a.txt": "0 .1 .1 .1 .1\n7 .1 .1 .1 .1", "data.yaml": YOLO_NAMES}, r"a\.txt: line 2: class 7"),
        ({"a.txt": "0 20 10 60 50", "data.yaml": YOLO_NAMES}, "line 1: coordinates must be shares"),
        ({"a.txt": "0 nan .1 .1 .1", "data.yaml": YOLO_NAMES}, "line 1: coordinates must be shares"),
        ({"a.txt": YOLO_LINES, "classes.txt": "a\n\nb"}, "empty line"),
        ({"a.txt": YOLO_LINES, "classes.txt": "4.6E+12\nb"}, "spreadsheet"),
        ({"a.txt": YOLO_LINES, "data.yaml": "names: [a"}, r"data\.yaml: not valid YAML"),
        ({"labels/gone.txt": YOLO_LINES, "data.yaml": YOLO_NAMES}, r"gone\.txt: there is no photo"),
        ({"c.json": '{"images": ['}, r"c\.json: not valid JSON"),
        ({"c.json": coco(file_name="gone.jpg")}, r"'gone\.jpg' is not in"),
        ({"c.json": coco(file_name="b.jpg"), "x/b.jpg": None, "y/b.jpg": None}, "fits several photos"),
        ({"c.json": coco(width=640, height=640)}, "labelled at 640x640"),
        ({"c.json": coco([(20, 10, 40, 40)], width=100, height=200)}, "which way up"),
        ({"c.json": coco([(900, 10, 40, 40)])}, "outside the photo"),
        ({"c.json": coco([None])}, r"image a\.jpg: not laid out"),
        ({"a.xml": VOC.replace("<xmin>21</xmin>", "")}, "'xmin' is missing"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>'}, "EntitiesForbidden"),
        ({"a.xml": "<annotations><track/></annotations>"}, "video format"),
        ({"notes.md": "none"}, "found no YOLO"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_labels(write(tmp_path, {"a.jpg": None} | files))


def test_one_bad_file_does_not_stop_the_rest(tmp_path):
    errors = []
    files = {"a.jpg": None, "a.txt": YOLO_LINES, "b.jpg": None, "b.txt": "what", "data.yaml": YOLO_NAMES}

    assert_expected(read_labels(write(tmp_path, files), errors.append))
    assert [error.source for error in errors] == [str(tmp_path / "b.txt")]
