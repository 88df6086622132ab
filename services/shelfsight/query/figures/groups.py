"""Adds a period's totals up by group, and gives each group the whole that it has a share of."""

from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from shelfsight.query.figures.hours import AMOUNTS
from shelfsight.query.figures.periods import PLACE, summed
from shelfsight.query.figures.tallies import NAMELESS
from shelfsight.records.catalog import counts_as
from shelfsight.v1.records_pb2 import CatalogProduct

RANGE = ("category", "brand", "product_id")
_SHARED = ("facings_s", "facings_hidden_s", "width_s", "width_hidden_s")


def described(seen: pa.Table, find: Callable[[str], CatalogProduct]) -> pa.Table:
    """With each product's brand and category. One that has been merged counts as the other."""
    recorded = pc.unique(seen["product_id"])
    current = [counts_as(find, one) or one for one in recorded.to_pylist()]
    columns = {name: [getattr(find(one), name) for one in current] for name in RANGE[:2]} | {"product_id": current}
    places, seen = pc.index_in(seen["product_id"], recorded), seen.drop_columns("product_id")
    for name, values in columns.items():
        seen = seen.append_column(name, pa.array(values, pa.string()).take(places))
    return seen


def grouped(seen: pa.Table, offline: pa.Table, keys: Sequence[str], wanted: Mapping[str, str]) -> pa.Table:
    """In order. Besides a group's own amounts, `all_` ones are its whole's, and `unknown_` ones its place's."""
    # Arrow cannot join on no columns, so every table gets one that is the same throughout.
    seen, offline = (table.append_column("all", pa.repeat(0, len(table))) for table in (seen, offline))
    keys, products = ["all", *keys], [key for key in keys if key in RANGE]
    place = ["all", *(key for key in keys if key in PLACE)]
    own = named = seen.filter(pc.field("product_id") != NAMELESS)
    for name, value in wanted.items():
        own = own.filter(
            pc.field(name) == value if name == "product_id" else pc.utf8_lower(pc.field(name)) == value.lower()
        )

    # A brand or a product has a share of its categories, and a category has one of everything.
    whole = [*place, "category"] if {"brand", "product_id"} & {*keys, *wanted} else place
    wholes = _distinct(own, [*keys, *whole]).join(_shared(named, whole, "all"), whole)
    nameless = _shared(seen.filter(pc.field("product_id") == NAMELESS), place, "unknown")
    if products or wanted:
        shelves = _distinct(own, ["store", "shelf", *products])
        offline = offline.join(shelves, ["store", "shelf"], join_type="inner")
        nameless = _distinct(own, keys).join(nameless, place)
    parts = pa.concat_tables([own, wholes, nameless, offline], promote_options="default")
    amounts = [name for name in parts.column_names if name.endswith("_s") or name in AMOUNTS]
    return summed(parts, keys, amounts).sort_by([(key, "ascending") for key in keys])


def _shared(table: pa.Table, keys: Sequence[str], prefix: str) -> pa.Table:
    return summed(table, keys, _SHARED).rename_columns({name: f"{prefix}_{name}" for name in _SHARED})


def _distinct(table: pa.Table, columns: Sequence[str]) -> pa.Table:
    return summed(table, list(dict.fromkeys(columns)), [])
