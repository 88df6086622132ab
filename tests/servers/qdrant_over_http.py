"""qdrant-client's local mode behind the few REST routes that the adapter uses.

Local mode lives in one process, and search's replicas must share it. This is not the Qdrant server: it has no
quantisation and no payload indexes. SHELFSIGHT_TEST_QDRANT_URL points the same tests at a real one.
"""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models
from qdrant_client.local import local_collection

DONE = {"operation_id": 0, "status": "completed"}


@contextmanager
def filtering_once():
    """Local mode tests every point against the filter in Python, and would do so again for each query of a batch."""
    calculate, masks = local_collection.calculate_payload_mask, {}

    def remembered(payload_filter, **points):
        if (key := payload_filter.model_dump_json()) not in masks:
            masks[key] = calculate(payload_filter=payload_filter, **points)
        return masks[key]

    with patch.object(local_collection, "calculate_payload_mask", remembered):
        yield


def answer(qdrant, method, name, route, body):
    match method, route:
        case "GET", "exists":
            return {"exists": qdrant.collection_exists(name)}
        case "PUT", "":
            return qdrant.collection_exists(name) or qdrant.create_collection(
                name, models.CreateCollection(**body).vectors
            )
        case "DELETE", "":
            return qdrant.delete_collection(name)
        case "PUT", "index":
            models.CreateFieldIndex(**body)
            return DONE
        case "PUT", "points":
            return qdrant.upsert(name, models.PointsList(**body).points)
        case "POST", "points/delete":
            return qdrant.delete(name, models.FilterSelector(**body))
        case "POST", "points/query/batch":
            with filtering_once():
                return qdrant.query_batch_points(name, models.QueryRequestBatch(**body).searches)
        case "POST", "points/scroll":
            asked = models.ScrollRequest(**body)
            page = qdrant.scroll(name, asked.filter, asked.limit, offset=asked.offset, with_vectors=asked.with_vector)
            return {"points": page[0], "next_page_offset": page[1]}
    raise NotImplementedError(f"{method} {route}")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        _, _, name, *route = self.path.partition("?")[0].split("/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with self.server.lock:
            result = answer(self.server.qdrant, self.command, name, "/".join(route), body)
        content = json.dumps({"result": to_jsonable_python(result), "status": "ok", "time": 0}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

    def log_request(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.qdrant, server.lock = QdrantClient(":memory:"), threading.Lock()
    server.serve_forever()
