"""Figures for any grouping and period, from the hourly totals."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product

import pyarrow as pa

from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.names import DEFAULT_COMPANY, Address, clean_name, tidied
from shelfsight.core.times import Clock
from shelfsight.core.updates import copied
from shelfsight.query.figures.groups import RANGE, described, grouped
from shelfsight.query.figures.periods import Detail, Period, read_period, step_ms_of
from shelfsight.query.figures.tallies import WIDTH_UNITS
from shelfsight.query.figures.totals import Totals
from shelfsight.query.findings.reviews import Reviews
from shelfsight.records.catalog import counts_as
from shelfsight.records.library import Library
from shelfsight.v1.figures_pb2 import Figure, FigureQuery, FigureRow, Grouping
from shelfsight.v1.records_pb2 import CatalogProduct, Store
from shelfsight.v1.review_pb2 import Review

_MOST_ROWS = 500_000
_HOUR_S = 3600


class Figures:
    def __init__(self, totals: Totals, reviews: Reviews, library: Library, clock: Clock) -> None:
        self._totals = totals
        self._reviews = reviews
        self._library = library
        self._clock = clock

    def rows(self, query: FigureQuery, stores: Collection[str] = ()) -> list[FigureRow]:
        """In the order of their groups. Brands and categories are the catalogue's present ones.

        If any `stores` are named, no other counts.
        """
        return self.tables(query, [query.group_by], stores)[0]

    def tables(
        self, query: FigureQuery, groupings: Sequence[Sequence[Grouping.ValueType]], stores: Collection[str] = ()
    ) -> list[list[FigureRow]]:
        """The rows for each grouping, in place of the query's own. This reads far less than asking for each does."""
        query, all_keys = _cleaned(query), [columns_of(grouping) for grouping in groupings]
        wanted = {name: getattr(query, name) for name in RANGE if getattr(query, name)}
        steps_by_product = {step_ms_of(keys) for keys in all_keys if _needs_products(keys, wanted)}
        periods: dict[int, list[Period]] = {step_ms_of(keys): [] for keys in all_keys}
        for (store, reviews), step_ms in product(self._stores(query, stores), periods):
            detail = Detail(step_ms, step_ms in steps_by_product)
            if period := read_period(self._totals, store, reviews, query, self._clock(), detail):
                periods[step_ms].append(period)
        find = self._library.catalog.lookup(query.company)
        if query.product_id:
            wanted["product_id"] = counts_as(find, query.product_id) or query.product_id
        return [_rows(periods[step_ms_of(keys)], keys, wanted, find) for keys in all_keys]

    def _stores(self, query: FigureQuery, stores: Collection[str]) -> list[tuple[Store, list[Review]]]:
        by_store: dict[str, list[Review]] = defaultdict(list)
        for review in self._reviews.headers(query.company, query.store):
            if (shelf := Address.parse(review.shelf)).store in stores or not stores:
                by_store[shelf.store_id].append(review)
        if query.store and not by_store:
            raise NotFoundError(f"{query.company}/{query.store}", "no frame has come from this store")
        return [(self._library.stores.get(store_id), reviews) for store_id, reviews in by_store.items()]


def columns_of(group_by: Sequence[Grouping.ValueType]) -> list[str]:
    """A camera's or a shelf's name means something only within its store."""
    if not set(group_by) <= set(Grouping.values()[1:]):
        raise InputError("group_by", "not a grouping")
    names = [Grouping.Name(one).removeprefix("GROUPING_").lower().replace("product", "product_id") for one in group_by]
    return list(dict.fromkeys(["store"] * bool({"camera", "shelf"}.intersection(names)) + names))


def _cleaned(query: FigureQuery) -> FigureQuery:
    query = copied(query)
    query.company = query.company or DEFAULT_COMPANY
    for name in ("company", "store", "camera", "shelf", *RANGE):
        if text := getattr(query, name):
            setattr(query, name, tidied(text) if name in RANGE else clean_name(text))
    return query


def _needs_products(keys: Sequence[str], wanted: Mapping[str, str]) -> bool:
    return not {*keys, *wanted}.isdisjoint(RANGE)


def _rows(
    periods: Sequence[Period], keys: Sequence[str], wanted: Mapping[str, str], find: Callable[[str], CatalogProduct]
) -> list[FigureRow]:
    if not periods:
        return []
    seen, offline = pa.concat_tables(one.seen for one in periods), pa.concat_tables(one.offline for one in periods)
    table = grouped(described(seen, find) if _needs_products(keys, wanted) else seen, offline, keys, wanted)
    if len(table) > _MOST_ROWS:
        raise InputError("group_by", f"more than the limit of {_MOST_ROWS:,} rows; ask for less at a time")
    return [_row(sums, keys, find) for sums in table.to_pylist()]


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
