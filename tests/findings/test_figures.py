import csv
import io

import pyarrow.parquet as parquet
import pytest
from scenes import at
from sketches import Shop

from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.query.figures.files import as_csv, as_parquet
from shelfsight.query.figures.merged import MergedDays
from shelfsight.v1.figures_pb2 import FigureQuery, Grouping
from shelfsight.v1.records_pb2 import CatalogProduct, OpeningSpan, Store

NINE_TO_ONE = [OpeningSpan(opens=(24 * day + 9) * 60, closes=(24 * day + 13) * 60) for day in range(7)]
MORNING = [
    (0, "aabbcc", "ok"),
    (0.5, "aabbcc", "ok"),
    (1, "aa__cc", "ok"),
    (1.5, "aa__##", "ok"),
    (2, "", "dark"),
    (2.5, "aabb??", "ok"),
]


def groups(*names):
    return [Grouping.Value(f"GROUPING_{name.upper()}") for name in names]


def rows(shop, *by, **only):
    return shop.query.figures.rows(FigureQuery(group_by=groups(*by), **only))


def parts(figure):
    return pytest.approx([figure.numerator, figure.denominator, figure.hidden, figure.unknown])


def trade(shop, frames=MORNING):
    shop.library.stores.describe(Store(id="default/leeds", opening_hours=NINE_TO_ONE))
    details = (("a", "Acme", "Tea"), ("b", "=Best", "Tea"), ("c", "Acme", "Jam"))
    products = [CatalogProduct(product_id=one, brand=brand, category=category) for one, brand, category in details]
    shop.library.catalog.import_details("default", products)
    shop.plan("aabbcc")
    for hour, row, quality in frames:
        shop.show(row, hour=hour, quality=quality)
    shop.now_ms = at(23)
    return shop


def test_a_morning_worked_out_by_hand(sketch):
    # The frames speak for 15, 30, 30, 30, 30 and 60 minutes, which leaves 45 of the four opening hours offline.
    (store,) = rows(trade(sketch), "store", end="2026-03-02")
    a, b, c = rows(sketch, "product")

    assert parts(b.availability) == [1.75, 2.75, 0.5, 0]
    assert parts(c.availability) == [1.25, 1.25, 1, 1]
    assert parts(store.availability) == [5.75, 6.75, 2, 1]
    assert parts(store.compliance) == [11.5, 13.5, 4, 2]
    assert parts(a.share_of_shelf) == [5.5, 9, 1, 2]
    assert parts(a.share_of_width) == [amount * 0.048 for amount in (5.5, 9, 1, 2)]
    assert (b.time_to_restock.value, a.time_to_restock.HasField("value")) == (1.5, False)
    assert store.availability.offline_hours == 0.75


@pytest.mark.parametrize("only", [{}, {"brand": "acme"}, {"start": "2030-01-01"}])
def test_groupings_that_are_read_together_give_what_each_gives_alone(sketch, only):
    groupings = [(), ("hour",), ("store",), ("product",), ("brand",), ("day", "category"), ("day",)]

    together = trade(sketch).query.figures.tables(FigureQuery(**only), [groups(*by) for by in groupings])

    assert together == [rows(sketch, *by, **only) for by in groupings]
    assert all(together) == ("start" not in only)


def test_a_brand_has_a_share_of_its_own_categories_and_a_category_of_everything(sketch):
    trade(sketch)

    brands = {row.brand: parts(row.share_of_shelf).expected[:2] for row in rows(sketch, "brand")}
    categories = {row.category: row.share_of_shelf.denominator for row in rows(sketch, "category")}
    (only,) = rows(sketch, "store", brand="=best")

    assert brands == {"=Best": [3.5, 9], "Acme": [8, 11.5]}
    assert categories == {"Jam": 11.5, "Tea": 11.5}
    assert only.share_of_shelf.value == pytest.approx(3.5 / 9)


def test_a_late_frame_revises_the_figures(sketch, tmp_path):
    in_order = trade(sketch, MORNING[:3] + MORNING[4:])
    late = trade(Shop(tmp_path / "late"), [*MORNING[:2], *MORNING[4:], MORNING[2], MORNING[2]])

    assert [row.availability for row in rows(late, "hour")] == [row.availability for row in rows(in_order, "hour")]


def test_a_new_planogram_never_rewrites_the_past(sketch):
    before = rows(trade(sketch), end="2026-03-02")
    sketch.plan("ccbbaa")
    sketch.show("aabbcc", hour=24)

    assert rows(sketch, end="2026-03-02") == before
    assert rows(sketch, start="2026-03-03")[0].compliance.value == pytest.approx(2 / 6)


def test_a_long_stock_out_never_improves_availability(sketch):
    sketch.show("aabbcc", times=2)
    sketch.show("aa__cc", times=2)
    for day in range(1, 6):
        sketch.show("aaaacc", hour=24 * day)
        sketch.show("aaaacc")

    assert rows(sketch, start="2026-03-07")[0].availability.value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("zone", "hour", "expected"),
    [
        ("Asia/Kolkata", 9.5, {"2026-03-02T23:00": 0.75, "2026-03-03T00:00": 0.75}),
        ("Europe/London", 26 * 24 + 16, {"2026-03-29T00:00": 0.75, "2026-03-29T02:00": 0.75}),
    ],
)
def test_days_and_hours_are_the_stores_own(sketch, zone, hour, expected):
    sketch.library.stores.describe(Store(id="default/leeds", time_zone=zone))
    sketch.show("a", hour=hour)

    assert {row.hour: row.availability.denominator for row in rows(sketch, "hour")} == expected
    assert [row.day for row in rows(sketch, "day")] == sorted({one[:10] for one in expected})


def test_stores_add_up_and_a_silent_day_is_offline(sketch):
    trade(sketch).show("aa__", hour=1, shelf="default/york/cam")
    sketch.now_ms = at(48)

    (leeds, york), (both,) = rows(sketch, "store"), rows(sketch)
    silent = rows(sketch, "camera", "day", store="leeds", start="2026-03-03", end="2026-03-03")

    assert both.availability.denominator == leeds.availability.denominator + york.availability.denominator
    assert [(row.camera, row.availability.offline_hours, row.availability.denominator) for row in silent] == [
        ("cam", 4, 0)
    ]


def merged_sizes(shop):
    return [file.size for file in shop.blobs.describe("history/merged")]


def test_a_merged_day_is_made_again_when_a_late_frame_comes(sketch):
    for shelf in ("default/leeds/one", "default/leeds/two"):
        sketch.show("aa", hour=4, shelf=shelf)
    sketch.now_ms = at(48)
    (first,), (again,) = rows(sketch), rows(sketch)
    assert merged_sizes(sketch) != [0]

    sketch.show("aa", hour=1, shelf="default/leeds/two")

    assert [row.availability.denominator for row in (first, again, *rows(sketch))] == [3, 3, 4.5]


def test_a_frame_that_lands_during_a_merge_is_not_lost(sketch, monkeypatch):
    sketch.show("aa", hour=4, shelf="default/leeds/one")
    sketch.now_ms, keys = at(48), sketch.blobs.keys

    def interrupted(folder):
        listed = keys(folder)
        monkeypatch.undo()
        sketch.show("aa", hour=1, shelf="default/leeds/two")
        return listed

    monkeypatch.setattr(sketch.blobs, "keys", interrupted)
    sketch.query.totals.merge_finished_days(sketch.library.stores)

    assert rows(sketch)[0].availability.denominator == 3


@pytest.mark.parametrize("zone_later", ["Asia/Tokyo", "America/Chicago"])
def test_merged_days_give_what_their_shelves_files_give(sketch, zone_later):
    sketch.library.stores.describe(Store(id="default/leeds", time_zone="Asia/Tokyo"))
    for hour in range(0, 60, 2):
        sketch.show(("aabbcc", "aa__cc", "aabb??")[hour % 3], hour=hour, shelf=f"default/leeds/{hour % 4}")
    sketch.query.totals.merge_finished_days(sketch.library.stores)
    assert sorted(map(bool, merged_sizes(sketch))) == [False, True, True]
    sketch.library.stores.describe(Store(id="default/leeds", time_zone=zone_later))
    periods = [
        {},
        {"start": "2026-03-03", "end": "2026-03-03"},
        {"start": "2026-03-03T11:00", "end": "2026-03-04T03:00"},
    ]

    def everything():
        return [rows(sketch, *by, **period) for by in ([], ["day", "product"], ["hour", "shelf"]) for period in periods]

    merged = everything()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MergedDays, "read", lambda days, store_id, _store, date, _: days._hourly(store_id, date))
        assert everything() == merged


def test_an_outrun_replica_does_not_bring_back_older_totals(sketch, monkeypatch):
    swap = sketch.blobs.swap

    def outrun(key, value, version):
        if key.startswith("history/hourly"):
            monkeypatch.undo()
            sketch.show("aa", hour=4)
        return swap(key, value, version)

    monkeypatch.setattr(sketch.blobs, "swap", outrun)
    sketch.show("aa", hour=1)

    assert rows(sketch)[0].availability.denominator == 3


def test_a_frame_older_than_its_day_s_tallies_leaves_the_totals_alone(sketch):
    before = rows(trade(sketch))
    for key in sketch.blobs.keys("history/tallies"):
        sketch.blobs.delete(key)

    sketch.show("aabbcc", hour=0.25)

    assert rows(sketch) == before


def test_only_the_stores_that_are_named_count(sketch):
    for store, row in (("leeds", "ab"), ("york", "abc"), ("hull", "abcd")):
        sketch.show(row, hour=1, shelf=f"default/{store}/cam")

    (total,) = sketch.query.figures.rows(FigureQuery(), ["leeds", "hull"])

    assert total.availability.denominator == 6 * 1.5


def test_files_hold_the_same_figures_and_text_stays_text(sketch):
    found, by = rows(trade(sketch), "brand"), groups("brand")

    sheet = list(csv.DictReader(io.StringIO(as_csv(found, by).decode("utf-8-sig"))))
    table = parquet.read_table(io.BytesIO(as_parquet(found, by))).to_pylist()

    assert [(row["brand"], row["time_to_restock"]) for row in sheet] == [("'=Best", "1.5"), ("Acme", "")]
    assert [(row["brand"], row["time_to_restock"]) for row in table] == [("=Best", 1.5), ("Acme", None)]


@pytest.mark.parametrize(
    ("only", "error", "message"),
    [
        ({"start": "03/02/2026"}, InputError, "expected a date"),
        ({"start": "2026-03-05", "end": "2026-03-01"}, InputError, "before the end"),
        ({"store": "nowhere"}, NotFoundError, "no frame has come"),
    ],
)
def test_a_bad_query_names_its_cause(sketch, only, error, message):
    sketch.show("aa")

    with pytest.raises(error, match=message):
        rows(sketch, **only)
