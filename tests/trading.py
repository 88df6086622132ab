"""Days of frames and labels from five small cameras, the same for every installation that is given them.

A label changes what its whole company recognises, and only one camera's events keep their order. So each camera that
is labelled has a company of its own, which makes every label apply at the same point in every run.
"""

import threading
from functools import cache
from random import Random

import grpc
from scenes import at, families, jpeg

from shelfsight.core.messages import to_box_messages
from shelfsight.core.times import MINUTE_MS, to_ms, to_timestamp
from shelfsight.simulator.bay import Bay
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.views import pack_shot
from shelfsight.v1.ingest_pb2 import UploadFrameRequest
from shelfsight.v1.query_pb2 import SubmitLabelsRequest
from shelfsight.v1.records_pb2 import Label, Store

LABELLED = ["acme/leeds/dairy", "borg/york/juice", "coop/hull/tea"]
CAMERAS = [*LABELLED, "default/bath/left", "default/bath/right"]
COMPANIES = sorted({camera.partition("/")[0] for camera in CAMERAS})
_ROUNDS_BETWEEN_LABELS = 15
_STEP_MS = 30 * MINUTE_MS
_PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)


@cache
def reel():
    """Photos with their labels. A product sells out and comes back, and a look-alike has another's place a while."""
    bay, shots = Bay(families()[:2], 48, 36, Random(2)), []
    first, last = bay.slots[0], bay.slots[-1]
    selling, usual = [slot for slot in bay.slots if slot.product is first.product], last.product
    for number in range(16):
        for slot in selling:
            while number == 3 and slot.stock:
                bay.sell(slot)
            if number == 8:
                bay.restock(slot)
        if number in (10, 14):
            bay.change_flavour([last], usual if number == 14 else None)
        shelf = render_shelf(bay.layout(), Shot(256, 192, harshness=0.15), Random(2), Materials(), Random(number))
        pairs = zip(to_box_messages(shelf.boxes), shelf.product_ids, strict=True)
        shots.append((jpeg(shelf.pixels), [Label(box=box, product_id=name) for box, name in pairs]))
    return shots


class Trader:
    """Sends as a careful client does: each thing again, until it is acknowledged."""

    def __init__(self, client):
        self.client, self.rounds, self.refusals, self.acknowledged, self.last_frames = client, 0, 0, [], {}
        self.stopping = threading.Event()

    def open_shop(self):
        """Returns how many products the index will have for each of two companies."""
        shown = {label.product_id for _, labels in reel() for label in labels}
        products, library = [one for family in families() for one in family if one.product_id in shown], self._library
        for company in ("acme", "default"):
            for product in products:
                library.catalog.add_pack_shots(
                    company, product.product_id, [jpeg(pack_shot(product, 200, Random(0))[0])]
                )
        library.stores.describe(Store(id="acme/leeds", time_zone="Europe/Berlin"))
        plan = "\n".join(["row,product id", *(f"1,{label.product_id}" for label in reel()[0][1])])
        self.client.system.query.planning.import_file(LABELLED[0], plan.encode(), "plan.csv", "tester")
        return len(products)

    def trade(self, rounds):
        """In a round each camera sends a frame, and now and then an earlier one is labelled."""
        for _ in range(rounds):
            for number, camera in enumerate(CAMERAS):
                earlier = self.last_frames.get(camera)
                self.last_frames[camera] = self.upload(camera, self._shot(number, self.rounds)[0], self.rounds)
                if camera in LABELLED and earlier and self.rounds % _ROUNDS_BETWEEN_LABELS == 1 + 5 * number:
                    labels = self._shot(number, self.rounds - 1)[1]
                    request = SubmitLabelsRequest(
                        camera=camera, frame_id=earlier, labels=labels, author="tester", fully_labelled=True
                    )
                    self.acknowledged.append(self._insist(self.client.query.SubmitLabels, request).labelling)
            self.rounds += 1

    def upload(self, camera, photo, step, file_name=""):
        captured_at = to_timestamp(at(0) + round(step * _STEP_MS))
        request = UploadFrameRequest(camera=camera, photo=photo, captured_at=captured_at, file_name=file_name)
        return self._insist(self.client.ingest.UploadFrame, request).frame_id

    def backlog(self):
        """The rounds that have been sent, and that some camera's shelf does not show yet."""
        shown_ms = min(to_ms(self.client.system.query.shelves.state(camera).captured_at) for camera in CAMERAS)
        return self.rounds - max(0, (shown_ms - at(0)) // _STEP_MS + 1)

    @property
    def _library(self):
        return self.client.library

    def _shot(self, camera_number, step):
        return reel()[(step + 3 * camera_number) % len(reel())]

    def _insist(self, call, request):
        while True:
            try:
                return call(request, timeout=300)
            except grpc.RpcError as error:
                self.refusals += 1
                if error.code() not in _PASSING or self.stopping.wait(0.2):
                    raise
