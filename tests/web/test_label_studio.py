"""The ML backend, against a stand-in that serves one photo. tests/label_studio has the real server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from scenes import file_name

from shelfsight.app.system import System
from shelfsight.app.web_server import web_server
from shelfsight.core.settings.access import LabelStudioSettings
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL, ORIGIN_TYPED

CONFIG = """<View><Image name="i" value="$photo"/>
<RectangleLabels name="r" toName="i"><Label value="Tea"/><Label value="x" alias="{}"/></RectangleLabels></View>"""


@pytest.fixture(scope="module")
def studio(site, still):
    asked = []

    class Photos(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_response(302 if "?to=" in self.path else 200)
            self.send_header("Location", self.path.partition("?to=")[2])
            self.end_headers()
            self.wfile.write(still.photo)

    with ThreadingHTTPServer(("127.0.0.1", 0), Photos) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = LabelStudioSettings(url=url, token="secret", photo_urls=[f"{url}/bucket"])
        with web_server(System(site.system.settings.model_copy(update={"label_studio": settings}))) as address:
            yield SimpleNamespace(
                url=url,
                asked=asked,
                post=lambda path, body: httpx.post(f"{address}label-studio/{path}", json=body, timeout=120),
            )
        server.shutdown()


def predict(studio, addresses, product="Tea"):
    studio.asked.clear()
    tasks = [{"id": 1, "data": {"photo": address}} for address in addresses]
    return studio.post("default/predict", {"tasks": tasks, "label_config": CONFIG.format(product)}).json()["results"]


def region(name, x, **fields):
    value = {"x": x, "y": 10, "width": 10, "height": 20, "rectanglelabels": [name] if name else []}
    return {"id": str(x), "original_width": 640, "original_height": 480, "value": value, **fields}


def annotate(studio, company, number, *regions, **fields):
    body = {
        "action": "ANNOTATION_UPDATED",
        "annotation": {"id": number, "result": regions, "completed_by": 7, **fields},
        "task": {"data": {"photo": f"/data/upload/1/1a2b3c4d-{file_name(0)}"}},
        "project": {"label_config": CONFIG},
    }
    return studio.post(f"{company}/webhook", body).status_code


def test_predictions_use_only_the_projects_labels(studio, still):
    product = still.labels[0].product_id

    ((prediction,),) = predict(studio, ["/data/upload/1/a.jpg"], product)

    assert {tuple(one["value"]["rectanglelabels"]) for one in prediction["result"]} == {(), (product,)}


def test_photos_are_fetched_only_from_where_the_settings_allow_and_the_token_goes_only_home(studio):
    refused = ["/api/users", "/data/../api/users", "/data/%2e%2e/api", f"{studio.url}/other/a.jpg", "file:///a.jpg", 7]

    results = predict(studio, [*refused, "/data/a?to=/other/a.jpg", "/data/a?to=/bucket/a.jpg"])

    assert [len(predictions) for predictions in results] == [0] * 7 + [1]
    assert studio.asked == [
        ("/data/a?to=/other/a.jpg", "Token secret"),
        ("/data/a?to=/bucket/a.jpg", "Token secret"),
        ("/bucket/a.jpg", None),
    ]


def test_a_neighbouring_folder_is_refused_and_no_signature_is_logged(studio, caplog):
    addresses = [f"{studio.url}/bucket-private/a.jpg?signature=hunter2", "/data/a?to=/other/a.jpg?signature=hunter2"]

    assert predict(studio, addresses) == [[], []]
    assert "/bucket-private/a.jpg: not under" in caplog.text
    assert "hunter2" not in "".join(one.message for one in caplog.records if one.name.startswith("shelfsight"))


def test_setup_says_what_is_missing(site, studio):
    assert "RectangleLabels" in studio.post("default/setup", {"schema": "<View/>"}).json()["error"]
    assert "label_studio.url" in site.web.post("label-studio/default/setup", json={"schema": CONFIG}).json()["error"]


def test_an_annotation_labels_its_frame_and_overwrites_only_itself(site, studio, still):
    site.web.post("api/studio/frames/leeds/cam", params={"file_name": file_name(0)}, content=still.photo)

    def labels():
        (labelling,) = site.library.labellings.all("studio")
        assert labelling.camera == "studio/leeds/cam"
        return sorted((label.box.left, label.product_id, label.origin) for label in labelling.labels)

    assert annotate(studio, "studio", 1, region("Jam", 10)) == 200
    assert (
        annotate(studio, "studio", 1, region("Tea", 10), region("Oil", 50, origin="prediction"), region("", 80)) == 200
    )
    assert annotate(studio, "studio", 2, region("Jam", 10)) == 409
    assert annotate(studio, "studio", 2, was_cancelled=True) == 200
    assert labels() == [(64, "Tea", ORIGIN_TYPED), (320, "Oil", ORIGIN_ACCEPTED_PRE_LABEL)]

    studio.post("studio/webhook", {"action": "ANNOTATIONS_DELETED", "annotations": [{"id": 1}]})
    assert labels() == []
