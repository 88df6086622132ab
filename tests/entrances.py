"""Every way into a running shelfsight, with a valid request for each and the role that it is meant to need."""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module

import grpc
from fastapi.routing import iter_route_contexts
from google.protobuf.message_factory import GetMessageClass

from shelfsight import v1
from shelfsight.v1.figures_pb2 import GROUPING_STORE
from shelfsight.v1.findings_pb2 import RESOLUTION_FALSE_ALARM

PLANOGRAM = b"row,name,facings\n1,Caviar,3\n"
_STUDIO_CONFIG = '<View><Image name="i" value="$photo"/><RectangleLabels name="r" toName="i"/></View>'
_HTTP_STATUSES = {"OK": 200, "UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "NOT_FOUND": 404, "ABORTED": 409}

RPCS = {
    method.name: method
    for module in pkgutil.iter_modules(v1.__path__, f"{v1.__name__}.")
    if module.name.endswith("_pb2")
    for service in import_module(module.name).DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def routes_of(app):
    return {f"{method} {route.path}" for route in iter_route_contexts(app.routes) for method in route.methods or ["*"]}


@dataclass
class Entrance:
    """`reach` is one `store`, a `list` over stores, what all stores have in `common`, or the whole `company`."""

    role: str
    reach: str
    request: dict = field(default_factory=dict)


def entrances(place, store=""):
    """`place` is a store with data. `store` is what lists are narrowed to."""
    listed, shelf, box = {"company": place.company, "store": store}, {"shelf": place.camera}, {"box": "10,10,90,90"}
    facings = [{"camera": place.camera, "frame_id": place.frame_id, "box": [600, 440, 630, 470], "track_id": "a"}]
    narrowed, named = {"params": {"store": store}}, {"author": "claimed"}
    api, studio = "/api/{company}", "/label-studio/{company}"
    frame, shelves = f"{api}/frames/{{store}}/{{name}}/{{frame_id}}", f"{api}/shelves/{{store}}/{{name}}"
    by_store, upload = {"params": {"store": store, "by": "store"}}, {"content": place.photo}
    closing = {"finding_id": place.finding_id, "reason": RESOLUTION_FALSE_ALARM}
    table = {
        "UploadFrame": ("upload", "store", {"camera": f"{place.camera}2", "photo": place.photo}),
        "ListShelves": ("read", "list", listed),
        "GetShelf": ("read", "store", shelf),
        "ListShelfHistory": ("read", "store", shelf),
        "FindProduct": ("read", "list", listed | {"product_id": place.product_id}),
        "StreamChanges": ("read", "list", listed | {"stop_at_end": True}),
        "Recognize": ("read", "store", {"company": place.company, "store": place.store, "photo": place.photo}),
        "SubmitLabels": ("label", "store", {"camera": place.camera, "frame_id": place.frame_id} | named),
        "ListOverviews": ("read", "list", listed),
        "GetLayout": ("read", "store", shelf),
        "ListTasks": ("read", "list", listed),
        "CloseTask": ("label", "store", closing | named),
        "ListFindings": ("read", "list", listed),
        "GetFinding": ("read", "store", {"finding_id": place.finding_id, "with_photo": True}),
        "StreamFindings": ("read", "list", listed | {"stop_at_end": True}),
        "ListFigures": ("read", "list", {"query": listed | {"group_by": [GROUPING_STORE]}}),
        "SetPlanogram": ("admin", "store", shelf | {"file": PLANOGRAM} | named),
        "GetPlanogram": ("read", "store", shelf),
        f"GET {api}/figures": ("read", "list", by_store),
        f"GET {api}/figures.{{suffix}}": ("read", "list", by_store),
        f"POST {api}/frames/{{store}}/{{name}}": ("upload", "store", upload | {"name": "cam2"}),
        f"GET {api}/backlog": ("admin", "company"),
        f"GET {frame}": ("read", "store"),
        f"GET {frame}/photo": ("read", "store"),
        f"GET {frame}/nearest": ("read", "store", {"params": box}),
        f"GET {frame}/labels": ("label", "store"),
        f"PUT {frame}/labels": ("label", "store", {"json": {"labels": [], "complete": False, "revision": 0} | named}),
        f"GET {api}/labellings/{{labelling_id}}/photo": ("read", "store", {"params": box}),
        f"GET {api}/products": ("read", "common"),
        f"GET {api}/products/photo": ("read", "common", {"params": {"product": place.product_id}}),
        f"POST {api}/products": ("label", "common", {"json": {"name": "Tea"}}),
        f"POST {api}/products/sheet": ("admin", "company", {"params": {"file_name": "a.csv"}, "content": b"id\nJam"}),
        f"POST {api}/products/pack-shot": ("admin", "company", upload | {"params": {"file_name": "Oil.jpg"}}),
        f"GET {api}/review/questions": ("label", "list", narrowed),
        f"POST {api}/review/answer": ("label", "store", {"json": {"facings": facings, "product": "Tea"} | named}),
        f"POST {api}/review/dismiss": ("label", "store", {"json": {"facings": facings}}),
        f"GET {api}/review/suspects": ("label", "list", narrowed),
        f"POST {api}/review/suspects/{{label_id}}": ("label", "store", {"json": {"action": "keep"} | named}),
        f"GET {api}/review/agreement": ("label", "company"),
        f"GET {api}/shelves": ("read", "list", narrowed),
        f"GET {api}/shelves-to-label": ("label", "list", narrowed),
        f"GET {shelves}": ("read", "store"),
        f"POST {shelves}/planogram/frame": ("admin", "store", {"json": named}),
        f"POST {shelves}/planogram/remove": ("admin", "store", {"json": named}),
        f"POST {shelves}/planogram/file": ("admin", "store", {"params": {"file_name": "a.csv"}, "content": PLANOGRAM}),
        f"POST {shelves}/rearranged": ("admin", "store"),
        f"GET {api}/tasks": ("read", "list", narrowed),
        f"POST {api}/tasks/{{store}}/{{name}}/close": (
            "label",
            "store",
            {"json": {"reason": "false alarm"} | named, "name": place.finding_id.rpartition("/")[2]},
        ),
        f"GET {studio}/health": ("label", "company"),
        f"GET {studio}/config.xml": ("label", "company"),
        f"POST {studio}/setup": ("label", "company", {"json": {"schema": _STUDIO_CONFIG}}),
        f"POST {studio}/predict": ("label", "company", {"json": {"tasks": [], "label_config": _STUDIO_CONFIG}}),
        f"POST {studio}/webhook": ("label", "company", {"json": {"action": "PROJECT_UPDATED"}}),
    }
    parts = vars(place) | {"name": "cam", "suffix": "csv"}
    return {
        name: Entrance(role, reach, {**({} if name in RPCS else {"parts": parts}), **dict(*request)})
        for name, (role, reach, *request) in table.items()
    }


def knock(live, name, request, token):
    """Returns an HTTP status for an RPC too, and all that came back."""
    headers = {"authorization": f"Bearer {token}"} if token else {}
    if name not in RPCS:
        (method, path), request = name.split(), dict(request)
        parts = request.pop("parts", {}) | ({"name": request.pop("name")} if "name" in request else {})
        answer = live.web.request(method, path.format_map(parts), headers=headers, **request)
        return answer.status_code, answer.content
    rpc, received = RPCS[name], b""
    with grpc.insecure_channel(live.address) as channel:
        call = channel.unary_stream(f"/{rpc.containing_service.full_name}/{name}")
        answers = call(GetMessageClass(rpc.input_type)(**request).SerializeToString(), 120, list(headers.items()))
        try:
            for answer in answers:
                received += answer
        except grpc.RpcError:
            pass
        return _HTTP_STATUSES.get(answers.code().name, answers.code().name), received
