"""Whether Redis keeps what it is given. INFO is asked, as hosted services refuse CONFIG."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import redis

from shelfsight.adapters.outages import outage_of
from shelfsight.adapters.redis_state import redis_client
from shelfsight.core.diagnoses import Diagnosis
from shelfsight.core.settings.servers import RedisSettings

_NEARLY_FULL = 0.9


def check_redis(settings: RedisSettings) -> Iterator[Diagnosis]:
    with outage_of("Redis", redis.RedisError), redis_client(settings) as client:
        info, options = cast(dict[str, Any], client.info()), {}
        with suppress(redis.ResponseError):
            options = cast(dict[str, str], client.config_get("appendfsync"))
    if info.get("cluster_enabled"):
        yield Diagnosis("fault", "it runs in cluster mode", "Use one primary, with any replicas.")
    yield _persistence(info, options.get("appendfsync", "always"))
    yield _memory(info)


def _persistence(info: dict[str, Any], appendfsync: str) -> Diagnosis:
    if not info.get("aof_enabled"):
        return Diagnosis("fault", "a crash would lose its latest writes", "Set `appendonly yes` in Redis.")
    if info.get("aof_last_write_status", "ok") != "ok":
        return Diagnosis("fault", "it cannot write its append-only file", "Make room on Redis's disk.")
    if appendfsync != "always":
        text = f"with `appendfsync {appendfsync}`, a power cut would lose its latest writes"
        return Diagnosis("warning", text, "Set `appendfsync always` in Redis.")
    return Diagnosis("ok", "it keeps an append-only file")


def _memory(info: dict[str, Any]) -> Diagnosis:
    """A `volatile` policy evicts only keys that expire, and none of ours do."""
    policy, most = info.get("maxmemory_policy", ""), info.get("maxmemory", 0)
    if policy.startswith("allkeys"):
        text = f"with `maxmemory-policy {policy}`, it drops shelves' states when it is full"
        return Diagnosis("fault", text, "Set `maxmemory-policy noeviction` in Redis.")
    if most and (share := info["used_memory"] / most) > _NEARLY_FULL:
        return Diagnosis("warning", f"{share:.0%} of its memory is used", "Raise `maxmemory` in Redis.")
    return Diagnosis("ok", "it does not evict")
