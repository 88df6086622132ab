"""What a retailer would have entered about the demo's store: opening hours, a product list and one planogram."""

from collections.abc import Sequence
from itertools import groupby

from shelfsight.app.system import System
from shelfsight.core.names import DEFAULT_COMPANY
from shelfsight.records.planogram_files import write_planogram
from shelfsight.simulator.products import Product
from shelfsight.simulator.recording import Recording
from shelfsight.v1.layout_pb2 import PlannedPosition, Planogram
from shelfsight.v1.records_pb2 import CatalogProduct, OpeningSpan, Store

STORE = "demo"
_OPENS, _CLOSES, _DAY = 9 * 60, 21 * 60, 24 * 60
_CATEGORIES = {"bottle": "Drinks", "jug": "Drinks", "carton": "Drinks", "brick": "Drinks"}


def describe_store(system: System, products: Sequence[Product], recording: Recording) -> None:
    """The first camera gets a planogram. The others go by their own history."""
    library, store_id = system.library, f"{DEFAULT_COMPANY}/{STORE}"
    hours = [OpeningSpan(opens=day * _DAY + _OPENS, closes=day * _DAY + _CLOSES) for day in range(7)]
    library.stores.describe(Store(id=store_id, opening_hours=hours))
    library.catalog.import_details(DEFAULT_COMPANY, [_details(product) for product in products])
    first, planogram = min(recording.slots), Planogram()
    for _, row in groupby(recording.slots[first], key=lambda slot: slot.row):
        planogram.rows.add(positions=[PlannedPosition(product_id=slot.planned) for slot in row])
    planning = system.query.planning
    planning.import_file(f"{store_id}/{first.parent.name}", write_planogram(planogram), "planogram.csv", "the demo")


def _details(product: Product) -> CatalogProduct:
    category = _CATEGORIES.get(product.shape.kind, "Dry goods")
    return CatalogProduct(product_id=product.product_id, brand=product.product_id.split()[0], category=category)
