"""Paging, streams and refusals."""

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from installation import CAMERA
from scenes import Scene, at

from shelfsight.core.times import to_ms, to_timestamp
from shelfsight.v1 import query_pb2 as api
from shelfsight.v1.ingest_pb2 import UploadFrameRequest
from shelfsight.v1.recognition_pb2 import Box
from shelfsight.v1.records_pb2 import Label

INVALID, NOT_FOUND = grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND


def pages(call, request, field):
    while True:
        answer = call(request)
        yield list(getattr(answer, field))
        if not answer.next_page_token:
            return
        request.page_token = answer.next_page_token


def test_lists_come_in_pages_with_nothing_missed_or_repeated(live):
    scene = Scene()
    live.stock_catalog()
    for camera in ("york/b", "leeds/Полка 2", "leeds/cam", "york/a", "leeds2/a"):
        live.upload(scene.photo(), 0, camera)
    for hour in (1, 24, 25, 49):
        scene.bay.change_flavour(scene.bay.slots[hour % 5 :][:1])
        live.show(scene.photo(), hour)
    product = scene.truth.product_ids[-1]

    shelves = list(pages(live.query.ListShelves, api.ListShelvesRequest(page_size=2), "shelves"))
    found = list(
        pages(
            live.query.FindProduct,
            api.FindProductRequest(store="leeds", product_id=f" {product}", page_size=1),
            "shelves",
        )
    )
    history = list(
        pages(live.query.ListShelfHistory, api.ListShelfHistoryRequest(shelf=CAMERA, page_size=4), "intervals")
    )

    assert [[state.shelf.removeprefix("default/") for state in page] for page in shelves] == [
        ["leeds/cam", "leeds/Полка 2"],
        ["leeds2/a", "york/a"],
        ["york/b"],
    ]
    assert [state.shelf for (state,) in found] == [CAMERA, "default/leeds/Полка 2"]
    assert {place.product_id for (state,) in found for place in state.places} == {product}
    assert len(history) > 3
    assert [interval for page in history for interval in page] == list(live.history())
    second_day = live.history(start=to_timestamp(at(23)), end=to_timestamp(at(30)))
    assert {to_ms(interval.first_seen) for interval in second_day} == {at(24), at(25)}


def test_the_stream_follows_new_changes_and_resumes_after_any_of_them(live):
    scene = Scene()
    stream = live.query.StreamChanges(api.StreamChangesRequest(), timeout=60)
    live.show(scene.photo(), 0)
    live.show(scene.photo(), 0, "york/cam")
    everything = live.changes()

    heard = [next(stream) for _ in everything]
    stream.cancel()

    assert [one.change for one in heard] == everything
    assert len({change.id for change in everything}) == len(everything)
    for place in (0, 3, len(heard) // 2 - 1, len(heard) - 1):
        assert live.changes(cursor=heard[place].cursor) == everything[place + 1 :]
    assert live.changes(store="york") == [change for change in everything if change.shelf == "default/york/cam"]


def test_bad_requests_are_refused_with_their_cause(live):
    photo = Scene().photo()
    frame_id = live.upload(photo, 0)
    box = Box(right=50, bottom=50)

    def submit(**fields):
        fields = {"camera": CAMERA, "frame_id": frame_id, "author": "tester"} | fields
        return lambda: live.query.SubmitLabels(api.SubmitLabelsRequest(**fields))

    for call, code, words in [
        (lambda: live.shelf("leeds/nowhere"), NOT_FOUND, "no frame"),
        (lambda: live.shelf("leeds"), INVALID, "store/name"),
        (lambda: live.upload(photo, 0, "../../x"), INVALID, "dot"),
        (lambda: live.upload(photo[:9000], 1), INVALID, "cut short"),
        (lambda: live.upload(b"<html>", 1), INVALID, "not a JPEG"),
        (lambda: live.upload(photo, 10**6), INVALID, "future"),
        (
            lambda: live.ingest.UploadFrame(UploadFrameRequest(photo=bytes(65 * 2**20))),
            grpc.StatusCode.RESOURCE_EXHAUSTED,
            "",
        ),
        (lambda: live.changes(cursor="99.1"), INVALID, "cursor"),
        (lambda: live.query.ListShelves(api.ListShelvesRequest(page_token="é")), INVALID, "page_token"),
        (lambda: live.query.FindProduct(api.FindProductRequest()), INVALID, "product_id"),
        (submit(frame_id=f"{frame_id}0"), NOT_FOUND, "no such frame"),
        (submit(frame_id="../format"), NOT_FOUND, "not a frame"),
        (submit(author=" "), INVALID, "author"),
        (submit(company="rival"), INVALID, "belongs to default"),
        (submit(labels=[Label(box=box)]), INVALID, "no name"),
        (submit(labels=[Label(box=box, product_id="4.6E+12")]), INVALID, "spreadsheet"),
        (submit(labels=[Label(box=Box(left=900, right=950, bottom=9), product_id="tea")]), INVALID, "no area"),
    ]:
        with pytest.raises(grpc.RpcError) as refused:
            call()
        assert refused.value.code() == code, refused.value.details()
        assert words in refused.value.details()
    assert not list(live.library.labellings.all("default"))


def test_reports_its_health(live):
    check = health_pb2_grpc.HealthStub(grpc.insecure_channel(live.address)).Check

    for service in ("", "shelfsight.v1.QueryService"):
        assert check(health_pb2.HealthCheckRequest(service=service)).status == health_pb2.HealthCheckResponse.SERVING
