"""A place that holds backups. Nothing in it is ever changed or deleted, so a failed backup cannot harm an earlier one.

Each blob is stored once, under its SHA-256. A snapshot lists the keys, and is written last.
"""

import gzip
import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from shelfsight.core.errors import InputError
from shelfsight.core.formats import BACKUP
from shelfsight.core.ports import Blobs
from shelfsight.core.times import to_datetime
from shelfsight.core.updates import read_bytes

_MARK = "shelfsight-backup"
_SUFFIX = ".json.gz"


class Entry(NamedTuple):
    """`modified_ms` is 0 for a blob that might change again and still show the same time."""

    sha256: str
    size: int
    modified_ms: int


class Snapshots:
    def __init__(self, blobs: Blobs, name: str) -> None:
        self._blobs = blobs
        self.name = name
        self._sizes: dict[str, int] = {}

    def open_to_add(self) -> None:
        if not self._is_marked():
            if next(self._blobs.describe(""), None):
                raise InputError(self.name, "neither empty nor a backup; choose a new place")
            self._blobs.put(_MARK, BACKUP.stamp)
        self._sizes = {blob.key.rpartition("/")[2]: blob.size for blob in self._blobs.describe("objects")}

    def names(self) -> list[str]:
        """Oldest first."""
        if not self._is_marked():
            raise InputError(self.name, "not a shelfsight backup")
        return [key.removeprefix("snapshots/").removesuffix(_SUFFIX) for key in self._blobs.keys("snapshots")]

    def read(self, name: str) -> dict[str, Entry]:
        """Gzip's own checksum tells of damage."""
        content = read_bytes(self._blobs, f"snapshots/{name}{_SUFFIX}")
        try:
            return {key: Entry(*entry) for key, entry in json.loads(gzip.decompress(content)).items()}
        except (OSError, EOFError, zlib.error, ValueError, TypeError) as error:
            raise InputError(self.name, f"the snapshot {name} is damaged ({error})") from None

    def write(self, at_ms: int, entries: Mapping[str, Entry]) -> str:
        name = f"{to_datetime(at_ms):%Y%m%dT%H%M%S}{at_ms % 1000:03}Z"
        self._blobs.put(f"snapshots/{name}{_SUFFIX}", gzip.compress(json.dumps(entries).encode(), compresslevel=6))
        return name

    def holds(self, entry: Entry) -> bool:
        return self._sizes.get(entry.sha256) == entry.size

    def add(self, value: bytes, modified_ms: int) -> Entry:
        entry = Entry(hashlib.sha256(value).hexdigest(), len(value), modified_ms)
        if not self.holds(entry):
            self._blobs.put(_key(entry), value)
            self._sizes[entry.sha256] = entry.size
        return entry

    def fetch(self, entry: Entry) -> bytes | None:
        """None if it is missing or damaged."""
        stored = self._blobs.get(_key(entry))
        return stored.value if stored and hashlib.sha256(stored.value).hexdigest() == entry.sha256 else None

    def _is_marked(self) -> bool:
        if stored := self._blobs.get(_MARK):
            BACKUP.check(stored.value)
        return bool(stored)


def _key(entry: Entry) -> str:
    return f"objects/{entry.sha256[:2]}/{entry.sha256}"
