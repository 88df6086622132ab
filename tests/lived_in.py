"""Gives an installation some of everything that users enter."""

from scenes import file_name
from trading import reel

from shelfsight.core.names import Address
from shelfsight.v1 import findings_pb2
from shelfsight.v1.records_pb2 import CatalogProduct, Store

CAMERA = "default/leeds/cam"
STEPS = 23
"""It ends while a product is sold out for the second time."""


def live_in(live, steps=STEPS):
    library, query, (_, labels) = live.library, live.system.query, reel()[0]
    library.stores.describe(Store(id="default/leeds", time_zone="Europe/London"))
    library.catalog.import_details("default", [CatalogProduct(product_id=labels[0].product_id, name="Yoghurt")])
    library.catalog.add_pack_shots("default", "spare", [reel()[3][0]])
    library.delist("default", "spare")
    for step in range(steps):
        photo, time = (
            reel()[step % len(reel())][0],
            library.frames.capture_time(Address.parse(CAMERA), file_name(step), b"", None),
        )
        library.inbox.announce(event := library.frames.keep(Address.parse(CAMERA), file_name(step), photo, time))
        live.settle()
        if step == 0:
            live.label(event.frame.id, labels)
        if step == 2:
            query.planning.use_frame(CAMERA, "", "tester")
        if step == 6:
            query.tasks.close(_shortage(query).id, findings_pb2.RESOLUTION_NONE_IN_STOCK, "tester", "On order")
    live.settle()


def _shortage(query):
    kinds = findings_pb2.FINDING_KIND_OUT_OF_STOCK, findings_pb2.FINDING_KIND_LOW_STOCK
    return next(task for task in query.tasks.open("default") if task.kind in kinds)
