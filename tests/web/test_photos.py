import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import Scene, jpeg

from shelfsight.app.web_server import backend_of
from shelfsight.core.names import Address
from shelfsight.core.settings.access import WebSettings
from shelfsight.records.frames import FrameRef
from shelfsight.v1.records_pb2 import Label
from shelfsight.vision.photos import decode_photo


@pytest.fixture(scope="module")
def passer_by():
    """A photo with a person in it, and the pixels that the person covers."""
    scene = Scene()
    pixels = scene.pixels(person_at=200)
    return pixels, cv2.erode((pixels != scene.truth.pixels).any(2).astype(np.uint8), np.ones((3, 3))) > 0


def detail_left(served, original, where):
    """How much of the original's fine detail the served photo has there, from 0 to 1."""
    served, original = (
        cv2.Laplacian(cv2.GaussianBlur(one.mean(2), (0, 0), 1.5), -1)[where] for one in (served, original)
    )
    return served @ original / (original @ original)


def fetched(site, path, **query):
    return decode_photo(site.web.get(path, params=query).raise_for_status().content, path)


@pytest.mark.parametrize("light", [1, 0.1], ids=["a good frame", "a frame that detect passes over"])
def test_people_are_blurred(site, passer_by, light):
    (pixels, person), camera = passer_by, f"default/blur/{light}"
    pixels = (pixels * light).astype(np.uint8)
    frame_id = site.show(jpeg(pixels), 0, camera).frame_id

    served = fetched(site, f"api/default/frames/blur/{light}/{frame_id}/photo")

    assert bool(site.shelf(camera).places) == (light == 1)
    assert detail_left(served, pixels, person) < 0.1
    assert light < 1 or detail_left(served, pixels, np.broadcast_to(np.arange(640) < 100, person.shape)) > 0.9


def test_a_crop_is_no_way_around_the_blur_but_the_setting_is(site, passer_by):
    (pixels, person), camera = passer_by, "crops/leeds/cam"
    frame_id = site.show(jpeg(pixels), 0, camera).frame_id
    box = {"left": 220, "top": 60, "right": 440, "bottom": 280}
    labelling = site.label(frame_id, [Label(box=box, product_id="Coat")], camera)
    area, query = np.s_[60:280, 220:440], {"box": "220,60,440,280", "product": "Coat"}

    for path in (f"frames/leeds/cam/{frame_id}", f"labellings/{labelling.id}", "products"):
        assert detail_left(fetched(site, f"api/crops/{path}/photo", **query), pixels[area], person[area]) < 0.1

    unblurred = site.system.settings.model_copy(update={"web": WebSettings(blur_people=False)})
    frame = FrameRef.parse(Address.parse(camera), frame_id)
    served = replace(backend_of(site.system), settings=unblurred).pictures.photo(frame.key, frame, None, 640)
    assert detail_left(decode_photo(served, ""), pixels, person) > 0.9


def test_a_photo_is_served_upright_and_without_its_exif(site, still):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update({0x0112: 6, 0x013B: "the photographer"})
    Image.open(io.BytesIO(still.photo)).transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", exif=exif)
    sent = site.web.post("api/default/frames/Магазин & 店/cam", content=file.getvalue()).json()

    served = site.web.get(f"api/default/frames/Магазин & 店/cam/{sent['frame_id']}/photo", params={"size": 320}).content

    assert Image.open(io.BytesIO(served)).size == (320, 240)
    assert b"photographer" not in served


def test_a_broken_upload_is_refused_by_name_and_nothing_is_kept(site, still):
    for path in ("frames/leeds/cam", "products/pack-shot"):
        for content in (b"", b"<html>502</html>", still.photo[:5000]):
            answer = site.web.post(f"api/broken/{path}", params={"file_name": "Чай.jpg"}, content=content)
            assert (answer.status_code, answer.json()["error"][:8]) == (400, "Чай.jpg:")

    assert not site.system.blobs.keys("frames/broken") + site.system.blobs.keys("pack-shots/broken")


def test_one_company_sees_nothing_of_another(site, frame, still):
    labelling = site.label(frame.id, still.labels[:1], frame.camera)
    query = {"box": "0,0,9,9", "product": still.labels[0].product_id}
    paths = [frame.path.removeprefix("api/default/") + end for end in ("", "/photo", "/labels", "/nearest")]

    for path in (*paths, f"labellings/{labelling.id}/photo", "products/photo"):
        statuses = [site.web.get(f"api/{company}/{path}", params=query).status_code for company in ("default", "rival")]
        assert statuses == [200, 404], path
