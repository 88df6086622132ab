"""The contract of the watchable state port."""

import pytest

from shelfsight.adapters.redis_state import RedisState
from shelfsight.adapters.sqlite_state import SqliteState
from shelfsight.core.settings.servers import RedisSettings


@pytest.fixture(params=["sqlite", pytest.param("redis", marks=pytest.mark.cluster)])
def state(request, namespace):
    if request.param == "sqlite":
        return SqliteState()
    return RedisState(RedisSettings(url=request.getfixturevalue("redis").url), namespace)


def test_lists_a_folder_s_present_versions_in_order(state):
    for key in ("a/y", "a/x/deep", "a/gone", "ab/x"):
        state.swap(key, b"one", None)
    state.swap("a/y", b"two", state.get("a/y").version)
    state.delete("a/gone")

    assert list(state.versions("a").items()) == [(key, state.get(key).version) for key in ("a/x/deep", "a/y")]
