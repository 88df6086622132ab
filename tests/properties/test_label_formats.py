"""Any labels come back from any format, and any damage gives a message or sound boxes."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pytest
from drawn import altered, damaged, product_ids, seeded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shelfsight.core.errors import InputError
from shelfsight.vision.labels.dataset import read_labels

WIDTH, HEIGHT = 64, 48
spans = [st.lists(st.integers(0, side), min_size=2, max_size=2, unique=True).map(sorted) for side in (WIDTH, HEIGHT)]
boxes = st.builds(lambda across, down: (across[0], down[0], across[1], down[1]), *spans)
labellings = st.lists(st.tuples(product_ids, boxes), min_size=1, max_size=4, unique_by=lambda label: label[1])


def yolo(labels):
    lines = (
        f"{number} {(x0 + x1) / 2 / WIDTH} {(y0 + y1) / 2 / HEIGHT} {(x1 - x0) / WIDTH} {(y1 - y0) / HEIGHT}"
        for number, (_, (x0, y0, x1, y1)) in enumerate(labels)
    )
    return {"a.txt": "\n".join(lines), "data.yaml": {"names": [name for name, _ in labels]}}


def coco(labels):
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": WIDTH, "height": HEIGHT}],
        "categories": [{"id": number, "name": name} for number, (name, _) in enumerate(labels)],
        "annotations": [
            {"image_id": 1, "category_id": number, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for number, (_, (x0, y0, x1, y1)) in enumerate(labels)
        ],
    }
    return {"coco.json": document}


def label_studio(labels):
    results = []
    for name, (x0, y0, x1, y1) in labels:
        shares = {"x": x0 / WIDTH, "y": y0 / HEIGHT, "width": (x1 - x0) / WIDTH, "height": (y1 - y0) / HEIGHT}
        value = {key: 100 * share for key, share in shares.items()} | {"rectanglelabels": [name], "rotation": 0}
        results.append({"original_width": WIDTH, "original_height": HEIGHT, "value": value})
    return {"export.json": [{"data": {"image": "/data/upload/1/0a1b2c3d-a.png"}, "annotations": [{"result": results}]}]}


def cvat(labels):
    shapes = "".join(
        f'<box label={quoteattr(name)} xtl="{x0}" ytl="{y0}" xbr="{x1}" ybr="{y1}"/>'
        for name, (x0, y0, x1, y1) in labels
    )
    return {
        "all.xml": f'<annotations><image name="a.png" width="{WIDTH}" height="{HEIGHT}">{shapes}</image></annotations>'
    }


def voc(labels):
    objects = "".join(
        f"<object><name>{escape(name)}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
        for name, (x0, y0, x1, y1) in labels
    )
    return {"a.xml": f"<annotation><filename>a.png</filename>{objects}</annotation>"}


every_format = pytest.mark.parametrize("write", [yolo, coco, label_studio, cvat, voc])


def as_bytes(content):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    return text if isinstance(text, bytes) else text.encode()


def read(files):
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "dataset")).mkdir()
        Image.new("RGB", (WIDTH, HEIGHT)).save(folder / "a.png")
        for name, content in files.items():
            (folder / name).write_bytes(as_bytes(content))
        return read_labels(folder)


@every_format
@seeded
@given(labels=labellings)
def test_any_labels_come_back(write, labels):
    (photo,) = read(write(labels))

    assert photo.product_ids == [name for name, _ in labels]
    np.testing.assert_allclose(photo.boxes, [box for _, box in labels], atol=0.01)


@every_format
@seeded
@given(data=st.data())
def test_damage_gives_a_message_or_named_boxes_inside_the_photo(write, data):
    files = write([("tea", (4, 4, 20, 30)), ("0044", (30, 10, 64, 48))])
    name = data.draw(st.sampled_from(sorted(files)))
    harms = [damaged(as_bytes(files[name]))] + [altered(files[name])] * (not isinstance(files[name], str))

    with suppress(InputError):
        for photo in read(files | {name: data.draw(st.one_of(harms))}):
            assert len(photo.boxes) == len(photo.product_ids)
            assert all(name.strip() and name.encode() for name in photo.product_ids)
            assert ((photo.boxes >= 0) & (photo.boxes <= (WIDTH, HEIGHT) * 2)).all()
            assert (photo.boxes[:, 2:] > photo.boxes[:, :2]).all()
