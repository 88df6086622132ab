"""The contract of the state port, which the blob port includes."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from servers.process import free_port

from shelfsight.adapters.folder_blobs import FolderBlobs
from shelfsight.adapters.redis_state import RedisState
from shelfsight.adapters.s3_blobs import S3Blobs
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.errors import OutageError
from shelfsight.core.settings.servers import RedisSettings
from shelfsight.core.times import MINUTE_MS, system_clock

REDIS, S3 = (pytest.param(name, marks=pytest.mark.cluster) for name in ("redis", "s3"))


def opener(request):
    get = request.getfixturevalue
    return {
        "sqlite": lambda: SqliteState(get("tmp_path") / "state.sqlite"),
        "folder": lambda: FolderBlobs(get("tmp_path") / "blobs"),
        "redis": lambda: RedisState(RedisSettings(url=get("redis").url), get("namespace")),
        "s3": lambda: S3Blobs(get("bucket").model_copy(update={"prefix": "/under/here/"})),
    }[request.param]


@pytest.fixture(params=["sqlite", "folder", REDIS, S3])
def connect(request):
    return opener(request)


@pytest.fixture(params=["folder", S3])
def blobs(request):
    return opener(request)()


def test_swaps_only_from_the_version_that_was_read(connect):
    state = connect()
    assert state.get("a/b") is None
    assert state.swap("a/b", b"one", None)
    first = state.get("a/b")

    assert not state.swap("a/b", b"again", None)
    assert state.swap("a/b", b"", first.version)
    assert not state.swap("a/b", b"stale", first.version)
    assert connect().get("a/b").value == b""


def test_a_refused_swap_does_not_upset_the_next_call(connect):
    state = connect()

    for _ in range(30):
        assert [state.swap("a", b"one", None) for _ in range(3)] == [True, False, False]
        state.delete("a")


def test_no_update_is_lost_between_writers(connect):
    def count(state):
        for _ in range(10):
            while not state.swap("n", (old := state.get("n")).value + b"x", old.version):
                pass

    connect().swap("n", b"", None)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, [connect() for _ in range(4)]))

    assert connect().get("n").value == b"x" * 40


def test_lists_one_folder_whatever_is_in_its_name(connect):
    state = connect()
    names = ["acme", "acme2", "acm*", "a[c]me", "Пятёрочка 店", "50% off+&'#?"]
    for name in names:
        for key in ("z", "deep/er"):
            state.swap(f"shelves/{name}/{key}", name.encode(), None)

    for name in names:
        keys = state.keys(f"shelves/{name}")
        assert keys == [f"shelves/{name}/deep/er", f"shelves/{name}/z"]
        assert state.get(keys[0]).value == name.encode()
    assert state.keys("nothing") == []


def test_deleting_twice_is_no_fault(connect):
    state = connect()
    state.swap("a/b", b"one", None)

    state.delete("a/b")
    state.delete("a/b")

    assert state.get("a/b") is None
    assert state.swap("a/b", b"new", None)


def test_blobs_are_described_past_one_page(blobs):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: blobs.put(f"many/{number}", b"abc"), range(1005)))

    described = list(blobs.describe(""))

    assert {blob.key for blob in described} == {f"many/{number}" for number in range(1005)}
    assert described[0].size == 3
    assert described[0].modified_ms == blobs.get(described[0].key).modified_ms
    assert abs(described[0].modified_ms - system_clock()) < 5 * MINUTE_MS


@pytest.mark.cluster
def test_a_missing_bucket_is_an_outage_and_not_an_empty_store(bucket):
    missing = S3Blobs(bucket.model_copy(update={"bucket": "never-made"}))

    for call in (lambda: missing.get("a"), lambda: missing.put("a", b""), lambda: missing.keys("a")):
        with pytest.raises(OutageError, match="never-made"):
            call()


def test_a_server_that_is_away_is_an_outage():
    with pytest.raises(OutageError, match="Redis") as raised:
        RedisState(RedisSettings(url=f"redis://:hunter2@127.0.0.1:{free_port()}"), "test").get("a")

    assert "hunter2" not in str(raised.value)
