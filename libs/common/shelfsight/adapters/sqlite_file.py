"""One SQLite connection, shared by threads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from shelfsight.adapters.outages import outage_of
from shelfsight.core.formats import SQLITE


class SqliteFile:
    def __init__(self, path: Path | None, schema: str) -> None:
        """With no path, the database is in memory."""
        self._name = str(path)
        self._lock = threading.RLock()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with outage_of(self._name, sqlite3.DatabaseError):
            self._connection = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            replace(SQLITE, name=self._name).check(b"%d" % version)
            self._connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; {schema}")
            if not version:
                self._connection.execute(f"PRAGMA user_version = {SQLITE.version}")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, outage_of(self._name, sqlite3.OperationalError), self._connection:
            yield self._connection
