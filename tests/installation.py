"""A running shelfsight, as its users reach it."""

import threading
from contextlib import ExitStack
from functools import cached_property
from random import Random

import grpc
import httpx
from scenes import at, families, jpeg
from servers.process import eventually

from shelfsight.app.services import Service
from shelfsight.app.serving import feed, started
from shelfsight.app.system import System
from shelfsight.app.web_server import web_server
from shelfsight.core.times import to_timestamp
from shelfsight.simulator.views import pack_shot
from shelfsight.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc

CAMERA = "default/leeds/cam"


class Client:
    def __init__(self, system, query_address, ingest_address=None):
        self.system, self.library, self.address = system, system.library, query_address
        self.query = query_pb2_grpc.QueryServiceStub(grpc.insecure_channel(query_address))
        self.ingest = ingest_pb2_grpc.IngestServiceStub(grpc.insecure_channel(ingest_address or query_address))

    def stock_catalog(self, company="default", without=()):
        for product in (product for family in families() for product in family if product.product_id not in without):
            self.library.catalog.add_pack_shots(
                company, product.product_id, [jpeg(pack_shot(product, 200, Random(0))[0])]
            )

    def upload(self, photo, hour, camera=CAMERA):
        request = ingest_pb2.UploadFrameRequest(camera=camera, photo=photo, captured_at=to_timestamp(at(hour)))
        return self.ingest.UploadFrame(request, wait_for_ready=True, timeout=120).frame_id

    def label(self, frame_id, labels, camera=CAMERA, base_revision=0):
        request = query_pb2.SubmitLabelsRequest(
            camera=camera, frame_id=frame_id, labels=labels, author="tester", base_revision=base_revision
        )
        return self.query.SubmitLabels(request, wait_for_ready=True, timeout=120).labelling

    def shelf(self, shelf=CAMERA):
        return self.query.GetShelf(query_pb2.GetShelfRequest(shelf=shelf), wait_for_ready=True, timeout=120).state

    def changes(self, **fields):
        return [
            one.change for one in self.query.StreamChanges(query_pb2.StreamChangesRequest(stop_at_end=True, **fields))
        ]

    def withdraw_labels(self, company="default"):
        for labelling in self.library.labellings.all(company):
            self.library.labellings.remove(company, labelling.id)

    def history(self, shelf=CAMERA, **fields):
        return self.query.ListShelfHistory(
            query_pb2.ListShelfHistoryRequest(shelf=shelf, page_size=1000, **fields)
        ).intervals


class Live(Client):
    """In this process. Without Kafka, an empty inbox means that every stage has finished."""

    def __init__(self, settings):
        self._stack, system = ExitStack(), System(settings)
        watchers, address = self._stack.enter_context(started(system, list(Service)))
        self._feeder = threading.Thread(target=feed, args=(system, watchers))
        self._feeder.start()
        super().__init__(system, address)

    @cached_property
    def web(self):
        """A client of the page's server, which starts when it is first asked for."""
        address = self._stack.enter_context(web_server(self.system))
        return self._stack.enter_context(httpx.Client(base_url=address, timeout=120))

    def settle(self):
        eventually(lambda: self.system.stopping.is_set() or not self.library.inbox.waiting())

    def show(self, photo, hour, camera=CAMERA, shelf=None):
        """Uploads a frame, and returns the shelf's state after it."""
        self.upload(photo, hour, camera)
        self.settle()
        assert not self.library.dead_letters.all()
        return self.shelf(shelf or camera)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.system.stopping.set()
        self._feeder.join()
        self._stack.close()
