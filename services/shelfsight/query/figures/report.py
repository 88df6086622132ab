"""Figures for any grouping and period, from the hourly totals."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.names import DEFAULT_COMPANY, Address, clean_name, tidied
from shelfsight.core.times import Clock
from shelfsight.core.updates import copied
from shelfsight.query.figures.hours import AMOUNTS
from shelfsight.query.figures.periods import PLACE, Period, read_period, summed
from shelfsight.query.figures.tallies import NAMELESS, WIDTH_UNITS
from shelfsight.query.figures.totals import Totals
from shelfsight.query.findings.reviews import Reviews
from shelfsight.records.catalog import counts_as
from shelfsight.records.library import Library
from shelfsight.v1.figures_pb2 import Figure, FigureQuery, FigureRow, Grouping
from shelfsight.v1.records_pb2 import CatalogProduct

_RANGE = ("category", "brand", "product_id")
_SHARED = ("facings_s", "facings_hidden_s", "width_s", "width_hidden_s")
_MOST_ROWS = 500_000
_HOUR_S = 3600


class Figures:
    def __init__(self, totals: Totals, reviews: Reviews, library: Library, clock: Clock) -> None:
        self._totals = totals
        self._reviews = reviews
        self._library = library
        self._clock = clock

    def rows(self, query: FigureQuery) -> list[FigureRow]:
        """In the order of their groups. Brands and categories are the catalogue's present ones."""
        query, keys = _cleaned(query), columns_of(query.group_by)
        find, period = self._library.catalog.lookup(query.company), self._period(query)
        wanted = {name: getattr(query, name) for name in _RANGE if getattr(query, name)}
        if query.product_id:
            wanted["product_id"] = counts_as(find, query.product_id) or query.product_id
        place, products = [key for key in keys if key in PLACE], [key for key in keys if key in _RANGE]
        # Arrow cannot join on no columns, so every table has one that is the same throughout.
        keys, place = ["all", *keys], ["all", *place]
        parts = [_with_all(pa.concat_tables(period.offline))] if period.offline else []
        if period.seen:
            seen = _described(_with_all(pa.concat_tables(period.seen)), find)
            own = named = seen.filter(pc.field("product_id") != NAMELESS)
            for name, value in wanted.items():
                own = own.filter(pc.equal(pc.utf8_lower(own[name]), value.lower()))
            # A brand or a product has a share of its categories, and a category has one of everything.
            whole = [*place, "category"] if {"brand", "product_id"} & {*keys, *wanted} else place
            groups = _distinct(own, [*keys, *whole])
            totals = summed(named, whole, _SHARED).rename_columns({name: f"all_{name}" for name in _SHARED})
            nameless = summed(seen.filter(pc.field("product_id") == NAMELESS), place, _SHARED)
            nameless = nameless.rename_columns({name: f"unknown_{name}" for name in _SHARED})
            if products or wanted:
                parts = [
                    parts[0].join(_distinct(own, ["store", "shelf", *products]), ["store", "shelf"], join_type="inner")
                ]
                nameless = _distinct(own, keys).join(nameless, place)
            parts += [own, groups.join(totals, whole), nameless]
        elif products or wanted or not parts:
            return []
        table = pa.concat_tables(parts, promote_options="default")
        table = summed(table, keys, [name for name in table.column_names if name.endswith("_s") or name in AMOUNTS])
        if len(table) > _MOST_ROWS:
            raise InputError("group_by", f"more than the limit of {_MOST_ROWS:,} rows; ask for less at a time")
        return [_row(sums, keys[1:], find) for sums in table.sort_by([(key, "ascending") for key in keys]).to_pylist()]

    def _period(self, query: FigureQuery) -> Period:
        whole = Period([], [])
        reviews = sorted(self._reviews.all(query.company, query.store), key=lambda review: Address.parse(review.shelf))
        if query.store and not reviews:
            raise NotFoundError(f"{query.company}/{query.store}", "no frame has come from this store")
        for store_id, own in groupby(reviews, key=lambda review: Address.parse(review.shelf).store_id):
            period = read_period(self._totals, self._library.stores.get(store_id), list(own), query, self._clock())
            whole.seen.extend(period.seen)
            whole.offline.extend(period.offline)
        return whole


def columns_of(group_by: Sequence[Grouping.ValueType]) -> list[str]:
    """A camera's or a shelf's name means something only within its store."""
    if not set(group_by) <= set(Grouping.values()[1:]):
        raise InputError("group_by", "not a grouping")
    names = [Grouping.Name(one).removeprefix("GROUPING_").lower().replace("product", "product_id") for one in group_by]
    return list(dict.fromkeys(["store"] * bool({"camera", "shelf"}.intersection(names)) + names))


def _cleaned(query: FigureQuery) -> FigureQuery:
    query = copied(query)
    query.company = query.company or DEFAULT_COMPANY
    for name in ("company", "store", "camera", "shelf", *_RANGE):
        if text := getattr(query, name):
            setattr(query, name, tidied(text) if name in _RANGE else clean_name(text))
    return query


def _with_all(table: pa.Table) -> pa.Table:
    return table.append_column("all", pa.repeat(0, len(table)))


def _distinct(table: pa.Table, columns: Sequence[str]) -> pa.Table:
    return summed(table, list(dict.fromkeys(columns)), [])


def _described(table: pa.Table, find: Callable[[str], CatalogProduct]) -> pa.Table:
    """With each product's brand and category. One that has been merged counts as the other."""
    recorded = pc.unique(table["product_id"])
    current, places = (
        [counts_as(find, one) or one for one in recorded.to_pylist()],
        pc.index_in(table["product_id"], recorded),
    )
    table = table.drop_columns("product_id").append_column("product_id", pa.array(current, pa.string()).take(places))
    for name in ("brand", "category"):
        table = table.append_column(
            name, pa.array([getattr(find(one), name) for one in current], pa.string()).take(places)
        )
    return table


def _row(
    sums: Mapping[str, str | float | None], keys: Sequence[str], find: Callable[[str], CatalogProduct]
) -> FigureRow:
    def hours(name: str) -> float:
        return float(sums.get(f"{name}_s") or 0) / _HOUR_S

    def figure(numerator: float, denominator: float, hidden: float = 0, unknown: float = 0) -> Figure:
        value = numerator / denominator if denominator else None
        amounts = {"numerator": numerator, "denominator": denominator, "hidden": hidden, "unknown": unknown}
        return Figure(value=value, offline_hours=hours("offline"), **amounts)

    def share(name: str, units: float) -> Figure:
        return figure(*(hours(one) / units for one in (name, f"all_{name}", f"all_{name}_hidden", f"unknown_{name}")))

    row = FigureRow(
        availability=figure(
            hours("present"), hours("present") + hours("absent"), hours("presence_hidden"), hours("presence_unknown")
        ),
        share_of_shelf=share("facings", 1),
        share_of_width=share("width", WIDTH_UNITS),
        compliance=figure(
            hours("right"), hours("right") + hours("wrong"), hours("planned_hidden"), hours("planned_unknown")
        ),
        time_to_restock=figure(hours("restock"), float(sums.get("restocks") or 0)),
    )
    for key in keys:
        setattr(row, key, sums[key])
    row.product_name = row.product_id and find(row.product_id).name
    return row
