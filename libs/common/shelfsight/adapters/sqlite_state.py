"""The state port in one SQLite file."""

from pathlib import Path
from uuid import uuid4

from shelfsight.adapters.sqlite_file import SqliteFile
from shelfsight.core.ports import Stored

_SCHEMA = "CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, version TEXT NOT NULL, value BLOB NOT NULL)"


class SqliteState:
    def __init__(self, path: Path | None = None) -> None:
        self._file = SqliteFile(path, _SCHEMA)

    def get(self, key: str) -> Stored | None:
        with self._file.transaction() as database:
            row = database.execute("SELECT value, version FROM state WHERE key = ?", (key,)).fetchone()
        return Stored(*row) if row else None

    def swap(self, key: str, value: bytes, version: str | None) -> bool:
        statement = (
            "INSERT OR IGNORE INTO state VALUES (:key, :new, :value)"
            if version is None
            else "UPDATE state SET version = :new, value = :value WHERE key = :key AND version = :old"
        )
        with self._file.transaction() as database:
            values = {"key": key, "value": value, "old": version, "new": uuid4().hex}
            return database.execute(statement, values).rowcount == 1

    def keys(self, folder: str) -> list[str]:
        return list(self.versions(folder))

    def versions(self, folder: str) -> dict[str, str]:
        # "0" is the character after "/".
        with self._file.transaction() as database:
            statement = "SELECT key, version FROM state WHERE key > ? AND key < ? ORDER BY key"
            return dict(database.execute(statement, (f"{folder}/", f"{folder}0")))

    def delete(self, key: str) -> None:
        with self._file.transaction() as database:
            database.execute("DELETE FROM state WHERE key = ?", (key,))
