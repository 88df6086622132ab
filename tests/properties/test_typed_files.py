"""The YAML that people type: stores and settings."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock
from zoneinfo import ZoneInfo

from drawn import altered, damaged, seeded, texts
from hypothesis import given
from hypothesis import strategies as st

from shelfsight.core.errors import InputError
from shelfsight.core.settings import load_settings
from shelfsight.core.times import to_ms
from shelfsight.records.store_files import read_stores, stores_as_yaml
from shelfsight.records.stores import is_open

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
SECRET = "hunter2"
zones = st.sampled_from(["UTC", "Europe/London", "America/St_Johns", "Asia/Kathmandu"])
minutes = st.integers(0, 47).map(lambda half_hours: 30 * half_hours)
weeks = st.dictionaries(
    st.sampled_from(DAYS), st.lists(st.tuples(minutes, minutes), min_size=1, max_size=2), min_size=1
)
polygons = st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=2), min_size=3, max_size=4)
moments = st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1)).map(lambda moment: moment.replace(microsecond=0))
outlines = st.fixed_dictionaries(
    {"shelf": texts, "camera": texts}, optional={"polygon": polygons, "since": moments.map(datetime.isoformat)}
)


def read(reader, content):
    """JSON is YAML too."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "typed.yaml")).write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        return reader(path)


def typed(week):
    def clock(minute):
        return f"{minute // 60}:{minute % 60:02}"

    return {day: ", ".join(f"{clock(opens)}-{clock(closes)}" for opens, closes in spans) for day, spans in week.items()}


@seeded
@given(texts, zones, weeks, st.lists(outlines, max_size=3, unique_by=lambda outline: outline["shelf"]))
def test_a_store_that_is_exported_reads_back_the_same(name, zone, week, shelves):
    (store,) = read(
        read_stores, {f"acme/{name}": {"time_zone": zone, "opening_hours": typed(week), "shelves": shelves}}
    )

    assert (store.id, [one.shelf for one in store.outlines]) == (f"acme/{name}", [one["shelf"] for one in shelves])
    assert read(read_stores, stores_as_yaml([store]).encode()) == [store]


@seeded
@given(zones, weeks, st.lists(moments, min_size=5, max_size=5))
def test_a_store_is_open_when_its_own_clock_is_within_the_hours_typed(zone, week, times):
    (store,) = read(read_stores, {"leeds": {"time_zone": zone, "opening_hours": typed(week)}})

    for at_ms in (to_ms(time.replace(tzinfo=ZoneInfo("UTC"))) for time in times):
        local = datetime.fromtimestamp(at_ms / 1000, ZoneInfo(zone))
        minute, today, yesterday = 60 * local.hour + local.minute, DAYS[local.weekday()], DAYS[local.weekday() - 1]
        since_today = any(
            opens <= minute and (minute < closes or closes <= opens) for opens, closes in week.get(today, ())
        )
        since_yesterday = any(minute < closes <= opens for opens, closes in week.get(yesterday, ()))
        assert is_open(store, at_ms) == (since_today or since_yesterday)


STORES = {
    "acme/leeds": {
        "time_zone": "Europe/London",
        "opening_hours": {"daily": "08:00-22:00", "sun": "closed"},
        "shelves": [{"shelf": "a", "camera": "b", "since": "2026-06-01", "polygon": [[0, 0], [1, 0], [1, 1]]}],
    }
}


@seeded
@given(st.lists(altered(STORES) | damaged(json.dumps(STORES).encode()), min_size=4, max_size=4))
def test_a_damaged_store_file_gives_a_message_or_a_store_that_can_be_used(contents):
    for content in contents:
        with suppress(InputError):
            for store in read(read_stores, content):
                assert store.id.count("/") == 1
                assert is_open(store, 0) in (True, False)


sections = st.fixed_dictionaries(
    {
        "retention": st.fixed_dictionaries({"frames_days": st.integers(1, 999)}),
        "realgram": st.fixed_dictionaries({"trust": st.floats(0, 1), "half_life_days": st.floats(0.1, 99)}),
        "s3": st.fixed_dictionaries({"bucket": st.sampled_from(["007", "no", "1e3", "08:00"]), "prefix": texts}),
    }
)


@seeded
@given(sections, sections)
def test_settings_are_as_typed_and_the_environment_overrides_only_what_it_names(in_file, in_environment):
    named = {"retention": "frames_days", "realgram": "trust", "s3": "bucket"}
    variables = {f"SHELFSIGHT_{one}__{name}".upper(): str(in_environment[one][name]) for one, name in named.items()}

    with mock.patch.dict(os.environ, variables):
        found = read(load_settings, in_file).model_dump()

    for section, name in named.items():
        assert found[section].items() >= (in_file[section] | {name: in_environment[section][name]}).items()


SETTINGS = {
    "data_dir": "data",
    "listen": "127.0.0.1:50051",
    "ingest": {"poll_s": 2},
    "retention": {"frames_days": "forever"},
    "redis": {"url": f"redis://:{SECRET}@127.0.0.1:6379"},
    "s3": {"bucket": "b", "endpoint": "http://127.0.0.1:9000", "secret_access_key": SECRET},
}


@seeded
@given(st.lists(altered(SETTINGS), min_size=3, max_size=3))
def test_wrong_settings_give_a_message_that_holds_no_secret(documents):
    for document in documents:
        try:
            shown = repr(read(load_settings, document))
        except InputError as error:
            shown = str(error)
        assert SECRET not in shown
