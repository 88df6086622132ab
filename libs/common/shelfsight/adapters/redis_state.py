"""The state port in Redis, which must run with `appendonly yes`."""

import re
from contextlib import AbstractContextManager
from typing import cast
from uuid import uuid4

import redis

from shelfsight.adapters.outages import outage_of
from shelfsight.core.ports import Stored
from shelfsight.core.settings.servers import RedisSettings
from shelfsight.runtime.tls import client_context

_SWAP = """
if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'version', ARGV[2], 'value', ARGV[3])
return 1
"""


class RedisState:
    def __init__(self, settings: RedisSettings, namespace: str) -> None:
        self._client = redis_client(settings)
        self._swap = self._client.register_script(_SWAP)
        self._prefix = f"{namespace}:"

    def get(self, key: str) -> Stored | None:
        with _outages():
            value, version = cast(list[bytes], self._client.hmget(self._prefix + key, ["value", "version"]))
        return Stored(value, version.decode()) if version else None

    def swap(self, key: str, value: bytes, version: str | None) -> bool:
        with _outages():
            return bool(self._swap([self._prefix + key], [version or "", uuid4().hex, value]))

    def keys(self, folder: str) -> list[str]:
        pattern = re.sub(r"([*?\[\]\\])", r"\\\1", self._prefix + folder) + "/*"
        with _outages():
            return sorted({key.decode().removeprefix(self._prefix) for key in self._client.scan_iter(pattern, 5000)})

    def versions(self, folder: str) -> dict[str, str]:
        keys = self.keys(folder)
        with _outages(), self._client.pipeline(transaction=False) as asking:
            for key in keys:
                asking.hget(self._prefix + key, "version")
            return {key: version.decode() for key, version in zip(keys, asking.execute(), strict=True) if version}

    def delete(self, key: str) -> None:
        with _outages():
            self._client.delete(self._prefix + key)


def redis_client(settings: RedisSettings) -> redis.Redis:
    options = {"username": settings.username, "password": settings.password and settings.password.get_secret_value()}
    if tls := settings.tls:
        # The client reads the files only as it connects, and would report a bad one as an outage.
        client_context(tls)
        files = {"ssl_ca_certs": tls.ca_file, "ssl_certfile": tls.cert_file, "ssl_keyfile": tls.key_file}
        options |= {name: str(path) for name, path in files.items() if path}
    url = settings.url.get_secret_value()
    return redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=5, **options)


def _outages() -> AbstractContextManager[None]:
    return outage_of("Redis", redis.RedisError)
