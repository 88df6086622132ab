"""A running release, as its users and its operator reach it."""

import json
import math
import time
from contextlib import suppress

import grpc
from scenes import Scene, at
from servers.process import eventually

from shelfsight.app.services import Service
from shelfsight.core.times import to_timestamp
from shelfsight.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from shelfsight.v1.records_pb2 import ORIGIN_ACCEPTED_PRE_LABEL

CAMERAS = ["acme/leeds/dairy", "acme/york/tea"]
VARIABLES = {"$job": "retail/shop", "$company": ".+", "$store": ".+", "$__rate_interval": "1m"}


class Shop:
    def __init__(self, node, secrets, values):
        self.node, self.secrets, self.values = node, secrets, values
        self.triton = node.start("triton")
        self.pods = {service: node.start(service) for service in Service}
        node.start("query")
        self.prometheus = node.start_prometheus()
        made = node.run(
            "query", "shelfsight", "tokens", "create", "Head office", "--company", "acme", "--role", "admin"
        )
        for pod in node.pods:
            pod.ready()
        trust = grpc.ssl_channel_credentials(secrets["tls"]["ca.crt"])
        trust = grpc.composite_channel_credentials(trust, grpc.access_token_call_credentials(made.stdout.strip()))
        self.ingest = ingest_pb2_grpc.IngestServiceStub(grpc.secure_channel(self.pods["ingest"].address("grpc"), trust))
        self.query = query_pb2_grpc.QueryServiceStub(grpc.secure_channel(self.pods["query"].address("grpc"), trust))
        self.scenes, self.frames = {camera: Scene(seed) for seed, camera in enumerate(CAMERAS, 1)}, []

    def upload(self, camera):
        photo, captured_at = self.scenes[camera].photo(), to_timestamp(at(len(self.frames) / 4))
        request = ingest_pb2.UploadFrameRequest(camera=camera, photo=photo, captured_at=captured_at)
        self.frames.append(self.ingest.UploadFrame(request, timeout=120).frame_id)
        return self.frames[-1]

    def trade(self):
        """A frame from each camera, until it has been handled and counted. A rebalance may count one twice."""
        latest = [self.upload(camera) for camera in CAMERAS]
        self.expect(f"sum(shelfsight_frames_total) >= bool {len(self.frames)}", 1)
        eventually(lambda: [shelf.frame_id for shelf in self.shelves()] == latest)

    def shelves(self):
        with suppress(grpc.RpcError):
            return [self.query.GetShelf(query_pb2.GetShelfRequest(shelf=camera)).state for camera in CAMERAS]
        return []

    def label(self, camera):
        """Only a few facings, so that some stay unknown. Returns the share that were accepted pre-labels."""
        frame_id, labels = self.upload(camera), self.scenes[camera].labels()[:6]
        for label in labels[1:]:
            label.origin = ORIGIN_ACCEPTED_PRE_LABEL
        self.query.SubmitLabels(
            query_pb2.SubmitLabelsRequest(camera=camera, frame_id=frame_id, labels=labels), timeout=120
        )
        self.expect('max(shelfsight_pre_labels{fate="changed"})', 1)
        return 1 - 1 / len(labels)

    def numbers(self, expression, *, ranged=False):
        for name, value in VARIABLES.items():
            expression = expression.replace(name, value)
        period = {"start": time.time() - 20, "end": time.time(), "step": 2} if ranged else {}
        answer = self.prometheus.get(f"/api/v1/query{'_range' * ranged}", params={"query": expression, **period}).json()
        assert answer["status"] == "success", (expression, answer)
        points = (point for one in answer["data"]["result"] for point in one.get("values") or [one["value"]])
        return [float(value) for _, value in points if math.isfinite(float(value))]

    def expect(self, expression, number):
        eventually(
            lambda: self.numbers(expression) == [number], 180, lambda: f"{expression} is {self.numbers(expression)}"
        )

    def dashboards(self):
        return [json.loads(text) for text in self.node.release.all("ConfigMap")["dashboards"]["data"].values()]

    def figure(self, title):
        panels = (panel for board in self.dashboards() for panel in board["panels"] if panel["type"] == "stat")
        return next(panel["targets"][0]["expr"] for panel in panels if panel["title"] == title)
