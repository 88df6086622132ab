"""Through the real models, the gRPC server and the commands."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import pyarrow.parquet as parquet
import pytest
from installation import CAMERA, Live
from PIL import Image
from scenes import SIZE, Scene
from servers.process import eventually

from shelfsight.core.settings import Settings
from shelfsight.v1 import findings_pb2, store_pb2_grpc
from shelfsight.v1 import store_pb2 as api
from shelfsight.v1.figures_pb2 import GROUPING_PRODUCT, FigureQuery

OUT = findings_pb2.FINDING_KIND_OUT_OF_STOCK


@contextmanager
def receiver():
    """It fails its first request. Yields its address, and the bodies that it accepts."""
    statuses, bodies = [500], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["content-length"])), statuses.pop() if statuses else 204
            bodies.extend([json.loads(body)] * (status == 204))
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def stub_of(live):
    return store_pb2_grpc.StoreServiceStub(grpc.insecure_channel(live.address))


def shortages(stub):
    return stub.ListTasks(api.ListTasksRequest(kinds=[OUT])).findings


def test_a_stock_out_reaches_staff_and_survives_a_rebuild(tmp_path, shelfsight):
    scene, folder = Scene(), tmp_path / "data"
    product = scene.bay.slots[-1].product
    with receiver() as (url, posted):
        hook = {"url": url, "secret": "sixteen bytes or more", "kinds": ["out_of_stock"]}
        settings = Settings(data_dir=folder, listen="127.0.0.1:0", findings={"webhooks": {"tasks": hook}})
        with Live(settings) as live:
            stub = stub_of(live)
            live.stock_catalog()
            live.label(live.show(scene.photo(), 0).frame_id, scene.labels())
            live.show(scene.photo(pan=(0.02, 0.01)), 0.5)
            planogram = stub.SetPlanogram(api.SetPlanogramRequest(shelf=CAMERA, frame_id="", author="Sam")).planogram
            scene.sell_out(product)
            for hour in (1, 1.5):
                live.show(scene.photo(pan=(0.02, 0.01)), hour)
            (task,) = shortages(stub)
            photo = stub.GetFinding(api.GetFindingRequest(finding_id=task.id, with_photo=True)).photo
            eventually(lambda: posted)
        assert (task.product_id, Image.open(io.BytesIO(photo)).size) == (product.product_id, SIZE)

        for database in folder.glob("*.sqlite*"):
            database.unlink()
        assert "shelfsight rebuild" in shelfsight("tasks", "list", "--data-dir", folder).stderr
        assert shelfsight("rebuild", "--data-dir", folder).exit_code == 0

        with Live(settings) as live:
            stub = stub_of(live)
            assert shortages(stub) == [task]
            assert stub.GetPlanogram(api.GetPlanogramRequest(shelf=CAMERA)).planogram == planogram
            for slot in (slot for slot in scene.bay.slots if slot.product is product):
                scene.bay.restock(slot)
            live.show(scene.photo(), 2)
            eventually(lambda: len(posted) == 2)

            streamed = list(stub.StreamFindings(api.StreamFindingsRequest(stop_at_end=True)))
            resumed = stub.StreamFindings(api.StreamFindingsRequest(cursor=streamed[-2].cursor, stop_at_end=True))
            assert list(resumed) == streamed[-1:]
            assert [one.event.finding.id for one in streamed] == [task.id] * 2
            asked = FigureQuery(product_id=product.product_id, group_by=[GROUPING_PRODUCT])
            (row,) = stub.ListFigures(api.ListFiguresRequest(query=asked)).rows
    assert [body["type"] for body in posted] == ["finding.opened", "finding.closed"]
    assert (row.time_to_restock.value, row.availability.denominator - row.availability.numerator) == (1, 1)


@pytest.fixture
def served(live, sketch):
    """The running service, after sketched frames in which two products have run out."""
    sketch.blobs, sketch.library = live.system.blobs, live.library
    sketch.restart(live.system.state)
    sketch.show("aabbcc", times=2)
    sketch.show("____cc", times=2)
    return stub_of(live)


@pytest.mark.parametrize(
    ("call", "request_", "field", "count"),
    [
        ("ListTasks", api.ListTasksRequest(), "findings", 2),
        ("ListFindings", api.ListFindingsRequest(store="leeds"), "findings", 2),
        ("ListOverviews", api.ListOverviewsRequest(), "overviews", 1),
        ("ListFigures", api.ListFiguresRequest(query=FigureQuery(group_by=[GROUPING_PRODUCT])), "rows", 3),
    ],
)
def test_lists_come_in_pages(served, call, request_, field, count):
    whole, paged = list(getattr(getattr(served, call)(request_), field)), []
    request_.page_size = 1
    while not paged or request_.page_token:
        page = getattr(served, call)(request_)
        paged += getattr(page, field)
        request_.page_token = page.next_page_token

    assert (len(whole), paged) == (count, whole)


def test_bad_requests_get_their_statuses(served):
    task, codes = shortages(served)[0], grpc.StatusCode
    served.CloseTask(api.CloseTaskRequest(finding_id=task.id, reason="RESOLUTION_NONE_IN_STOCK", author="Sam"))
    for call, request, code in (
        (served.CloseTask, api.CloseTaskRequest(finding_id=task.id, reason=2, author="Kim"), codes.ABORTED),
        (served.CloseTask, api.CloseTaskRequest(finding_id="../..", reason=2, author="Kim"), codes.INVALID_ARGUMENT),
        (served.GetLayout, api.GetLayoutRequest(shelf="leeds/none"), codes.NOT_FOUND),
        (served.GetPlanogram, api.GetPlanogramRequest(shelf=CAMERA), codes.NOT_FOUND),
        (served.SetPlanogram, api.SetPlanogramRequest(shelf=CAMERA, author="Kim"), codes.INVALID_ARGUMENT),
        (served.SetPlanogram, api.SetPlanogramRequest(shelf=CAMERA, author="Kim", file=b"{"), codes.INVALID_ARGUMENT),
        (served.ListFigures, api.ListFiguresRequest(query=FigureQuery(group_by=[99])), codes.INVALID_ARGUMENT),
    ):
        with pytest.raises(grpc.RpcError) as raised:
            call(request)
        assert raised.value.code() == code


@pytest.mark.usefixtures("served")
def test_the_commands(live, sketch, shelfsight, tmp_path):
    def run(*arguments):
        return shelfsight(*arguments, "--data-dir", live.system.settings.data_dir)

    (tmp_path / "bad.csv").write_text("id,name\na,Tea\n4.6E+12,Jam\n,Oil")
    (tmp_path / "good.csv").write_text("id,name\na,Tea\nb,Jam\nc,Oil")
    (tmp_path / "plan.csv").write_text("row,name,facings\n1,Tea,2\n1,Jam,2\n1,Oil,3")
    refused = run("catalog", "import", tmp_path / "bad.csv")
    assert (refused.exit_code, refused.stderr.count("error:"), live.library.catalog.all("default")) == (1, 2, [])
    assert "3 new or changed" in run("catalog", "import", tmp_path / "good.csv").stderr
    assert "0 new or changed" in run("catalog", "import", tmp_path / "good.csv").stderr

    assert run("planogram", "import", "leeds/cam", tmp_path / "plan.csv").exit_code == 0
    sketch.show("aa__cc", times=3)
    assert "Row 1, positions 3-4: gap where Jam belongs" in run("planogram", "check", "leeds/cam").stdout
    assert run("planogram", "export", "leeds/cam", tmp_path / "plan.csv").exit_code == 1
    assert run("planogram", "remove", "leeds/cam").exit_code == 0
    assert [one["positions"] for one in run("planogram", "list", "--json").photos] == [7, 0]

    task, mismatch = run("tasks", "list", "--json").photos
    assert mismatch["detail"] == "Row 1, position 7: no room is left for Oil"
    assert "Restock Jam" in run("tasks", "close", task["id"], "--reason", "none-in-stock").stderr
    assert "none in stock" in run("tasks", "list", "--all").stdout

    assert run("figures", "--by", "product", "--out", tmp_path / "figures.parquet").exit_code == 0
    assert (
        parquet.read_table(tmp_path / "figures.parquet").to_pylist()
        == run("figures", "--by", "product", "--json").photos
    )
    assert "1.0 h" in run("figures").stdout


def test_the_cracker_shelf_against_its_planogram(real_data, shelfsight):
    """The expected differences are model-labelled from the photo. Its two walnut cookie bags are in no catalogue."""
    folder = real_data / "crackers"
    options = "--catalog", folder / "catalog", "--planogram", folder / "planogram.json", "--json"

    (photo,) = shelfsight("recognize", folder / "images/shelf.jpg", *options).photos

    found = {(one["row"], one["position"], one["standing"]) for one in photo["planogram"]["differences"]}
    assert len(photo["gaps"]) == 3
    assert found - {(3, 8, "wrong"), (3, 9, "wrong")} == {
        *((row, position, "empty") for row, position in ((1, 6), (3, 1), (6, 3))),
        *((row, position, "wrong") for row, position in ((4, 1), (4, 2), (4, 3), (4, 4), (5, 2))),
    }


def test_a_rendered_shelf_against_its_planogram(shelfsight, tmp_path, shop):
    (tmp_path / "plan.csv").write_text(f"row,id\n1,{shop.truth.product_ids[0]}\n1,Never seen")
    arguments = "recognize", shop.photo, "--planogram", tmp_path / "plan.csv"

    result = shelfsight(*arguments, "--catalog", shop.catalog, "--draw", tmp_path / "drawn")

    assert (result.exit_code, shelfsight(*arguments).exit_code) == (0, 2)
    assert "Never seen is in the planogram" in result.stderr
    assert "Planogram: 1 of 2 positions right" in result.stdout
