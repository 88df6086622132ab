"""The blob port in an S3 bucket. The server must honour conditional writes, as AWS and MinIO do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any, cast

from obstore import exceptions
from obstore.store import S3Store

from shelfsight.adapters.outages import outage_of
from shelfsight.core.errors import OutageError
from shelfsight.core.ports import BlobInfo, Stored
from shelfsight.core.settings.servers import S3Settings
from shelfsight.core.times import to_ms
from shelfsight.runtime.tls import read_pem

_CAUSE = re.compile(r"InvalidCertificate|ConnectionRefused|dns error|(?<=<Code>)\w+")
"""The client leaves these out of its error's first line."""


class S3Blobs:
    def __init__(self, settings: S3Settings) -> None:
        secret = settings.secret_access_key and settings.secret_access_key.get_secret_value()
        options = settings.model_dump(include={"endpoint", "region", "access_key_id"}) | {"secret_access_key": secret}
        self._name = f"S3 bucket {settings.bucket}"
        client: Any = {"allow_http": (settings.endpoint or "").startswith("http:")}
        if settings.ca_file:
            client["root_certificate"] = read_pem(settings.ca_file)
        connect = partial(
            S3Store,
            settings.bucket,
            prefix=settings.prefix.strip("/") or None,
            # The runner does the long waiting, and says that it is.
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
            config=cast(Any, {name: value for name, value in options.items() if value}),
        )
        self._store = self._swapper = connect(client_options=client)
        if settings.endpoint:
            # MinIO drops a connection, unannounced, after refusing a condition. The next write on it would fail.
            self._swapper = connect(client_options=client | {"pool_max_idle_per_host": "0"})

    def get(self, key: str) -> Stored | None:
        with self._outages():
            try:
                found = self._store.get(key)
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                return None
            meta = found.meta
            return Stored(bytes(found.bytes()), str(meta["e_tag"]), _whole_seconds(meta["last_modified"]))

    def put(self, key: str, value: bytes) -> None:
        with self._outages():
            self._store.put(key, value)

    def swap(self, key: str, value: bytes, version: str | None) -> bool:
        mode: Any = "create" if version is None else {"e_tag": version}
        with self._outages():
            try:
                self._swapper.put(key, value, mode=mode)
            except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
                return False
        return True

    def describe(self, folder: str) -> Iterator[BlobInfo]:
        with self._outages():
            for page in self._store.list(folder or None, chunk_size=1000):
                yield from (
                    BlobInfo(blob["path"], blob["size"], _whole_seconds(blob["last_modified"])) for blob in page
                )

    def keys(self, folder: str) -> list[str]:
        return sorted(blob.key for blob in self.describe(folder))

    def delete(self, key: str) -> None:
        with self._outages(), suppress(FileNotFoundError):
            self._store.delete(key)

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            # Any other "not found" is a missing bucket.
            with outage_of(self._name, exceptions.BaseError, FileNotFoundError):
                yield
        except OutageError as error:
            if cause := _CAUSE.search(str(error.__cause__)):
                raise OutageError(f"{error} ({cause[0]})") from error.__cause__
            raise


def _whole_seconds(modified: datetime) -> int:
    """A listing may give milliseconds, and a download never does."""
    return to_ms(modified.replace(microsecond=0))
