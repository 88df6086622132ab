"""The ML backend, called by a real Label Studio server."""

from xml.etree import ElementTree

import httpx
import pytest
from scenes import Scene, file_name
from secured_site import SecuredSite
from servers.process import TOOLS, Process, eventually, free_port

from shelfsight.core.geometry import as_boxes, ious
from shelfsight.core.settings.access import LabelStudioSettings
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL

pytestmark = pytest.mark.label_studio

LEGACY_TOKEN = "0123456789abcdef"
ENVIRONMENT = {
    # Label Studio calls no backend or webhook on its own machine without these two.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
    # A busy test machine can be slower than the one second that it allows.
    "ML_TIMEOUT_HEALTH": "30",
    "ML_TIMEOUT_SETUP": "30",
}


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("label-studio"), free_port()
    command = [TOOLS / "label-studio/bin/label-studio", "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", port, "--data-dir", folder, "--user-token", LEGACY_TOKEN]
    command += ["--username", "tester@example.com", "--password", "only-a-test"]
    headers = {"Authorization": f"Token {LEGACY_TOKEN}"}
    with (
        Process(
            command, folder / "log", port=port, env=ENVIRONMENT | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder)}
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120) as client,
    ):
        eventually(lambda: server.child.poll() is not None or "Starting development server" in server.output(), 600)
        server.ready()
        yield client


@pytest.mark.parametrize("kind", ["legacy token", "personal access token"])
def test_pre_labels_go_out_and_annotations_come_back(studio, tmp_path, kind):
    def call(method, path, **request):
        response = studio.request(method, f"/api/{path}", **request)
        assert response.is_success, response.text
        return response.content and response.json()

    token = LEGACY_TOKEN if kind == "legacy token" else call("POST", "token/")["token"]
    allowed = LabelStudioSettings(url=str(studio.base_url), token=token)
    with SecuredSite(tmp_path, allowed) as live:
        keys = live.issue(admin=("admin", "default"), Studio=("label", "default"))
        live.web.headers["Authorization"] = f"Bearer {keys.admin}"
        scene = Scene()
        photo = scene.photo()
        live.stock_catalog()
        live.library.catalog.set_details("default", scene.truth.product_ids[0], {"name": 'Tea & "<jam>"'})
        live.web.post("api/default/frames/leeds/cam", params={"file_name": file_name(0)}, content=photo)
        live.settle()

        config = live.web.get("label-studio/default/config.xml").text
        project = call("POST", "projects/", json={"title": kind, "label_config": config})["id"]
        model = {"project": project, "title": "shelfsight", "url": f"{live.web.base_url}label-studio/default"}
        assert not studio.post("/api/ml/", json=model).is_success
        basic = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": keys.Studio}
        backend = call("POST", "ml/", json=model | basic)
        (webhook,) = call("GET", "webhooks/", params={"project": project})
        call("PATCH", f"webhooks/{webhook['id']}/", json={"headers": {"Authorization": f"Bearer {keys.Studio}"}})
        call("POST", f"projects/{project}/import", files={"file": (file_name(0), photo)})
        (task,) = call("GET", "tasks/", params={"project": project})["tasks"]
        call(
            "POST",
            "dm/actions",
            params={"id": "retrieve_tasks_predictions", "project": project},
            json={"selectedItems": {"all": True, "excluded": []}},
        )
        (prediction,) = call("GET", "predictions/", params={"task": task["id"]})

        assert call("GET", f"ml/{backend['id']}")["readable_state"] == "Connected"
        assert len(list(ElementTree.fromstring(config).iter("Label"))) == len(live.library.catalog.all("default"))
        values = [region["value"] for region in prediction["result"]]
        boxes = as_boxes([[one["x"], one["y"], one["x"] + one["width"], one["y"] + one["height"]] for one in values])
        found = ious(scene.truth.boxes, boxes * [6.4, 4.8, 6.4, 4.8]).argmax(1)
        right = [
            values[position]["rectanglelabels"] == [name]
            for position, name in zip(found, scene.truth.product_ids, strict=True)
        ]
        assert sum(right) > 0.7 * len(right)

        named = [
            region | {"origin": "prediction"} for region in prediction["result"] if region["value"]["rectanglelabels"]
        ]
        annotation = call("POST", f"tasks/{task['id']}/annotations/", json={"result": named})["id"]

        def labels():
            return [label for labelling in live.library.labellings.all("default") for label in labelling.labels]

        eventually(lambda: len(labels()) == len(named))
        assert {(label.origin, label.author) for label in labels()} == {(ORIGIN_ACCEPTED_PRE_LABEL, "Studio user 1")}
        eventually(lambda: any(place.label_id for place in live.system.query.shelves.state("default/leeds/cam").places))
        call("PATCH", f"annotations/{annotation}/", json={"result": named[:3]})
        eventually(lambda: len(labels()) == 3)
        call("DELETE", f"annotations/{annotation}/")
        eventually(lambda: not labels())
