"""The vector index port as an exact matrix product, over vectors kept in SQLite."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shelfsight.adapters.sqlite_file import SqliteFile
from shelfsight.core.arrays import Array, Vectors
from shelfsight.core.ports import Batch, Examples, Kind, batch_rank
from shelfsight.core.vectors import unit
from shelfsight.core.yardstick import best_columns

_MOST_SCORES_AT_ONCE = 2**24
_NEWEST_FIRST = "time_ms DESC, rank, position"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS vectors (
    company TEXT, kind TEXT, rank TEXT, source TEXT, position INT, store TEXT, time_ms INT, product_id TEXT,
    vector BLOB, PRIMARY KEY (company, kind, rank, position));
CREATE INDEX IF NOT EXISTS by_store ON vectors (company, kind, store);
CREATE INDEX IF NOT EXISTS by_time ON vectors (company, kind, {_NEWEST_FIRST});
CREATE INDEX IF NOT EXISTS by_product ON vectors (company, kind, product_id, {_NEWEST_FIRST});
"""
_BATCH = "company = ? AND kind = ? AND rank = ?"


class ExactIndex:
    def __init__(self, path: Path | None = None) -> None:
        self._file = SqliteFile(path, _SCHEMA)
        self._tables: dict[tuple[str, str, str], tuple[Array, Vectors]] = {}
        self._data_version = None

    def create(self, dimensions: int) -> None:
        """Its table takes vectors of any size."""

    def replace(self, company: str, batches: Sequence[Batch]) -> None:
        with self._file.transaction() as database:
            for batch in batches:
                name = company, batch.kind, batch_rank(company, batch.kind, batch.source)
                old_stores = database.execute(f"DELETE FROM vectors WHERE {_BATCH} RETURNING store", name).fetchall()
                for (store,) in {*old_stores, (batch.store,)}:
                    self._tables.pop((company, batch.kind, store), None)
                vectors = batch.vectors.astype("<f4")
                rows = (
                    (*name, batch.source, position, batch.store, batch.time_ms, product_id, vector.tobytes())
                    for position, (product_id, vector) in enumerate(zip(batch.product_ids, vectors, strict=True))
                )
                database.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def nearest(self, company: str, kind: Kind, store: str, queries: Vectors, limit: int) -> list[list[str]]:
        product_ids, vectors = self._table(company, kind, store)
        if not len(product_ids):
            return [[] for _ in queries]
        step = max(1, _MOST_SCORES_AT_ONCE // len(vectors))
        return [
            names
            for first in range(0, len(queries), step)
            for names in product_ids[best_columns(queries[first : first + step] @ vectors.T, limit)].tolist()
        ]

    def newest(self, company: str, kind: Kind, limit: int, product_ids: Sequence[str] | None = None) -> Examples:
        if product_ids is None:
            return self._select("by_time", "1", (company, kind), limit)
        wanted = "product_id IN (SELECT value FROM json_each(?))"
        return self._select("by_product", wanted, (company, kind, json.dumps(list(product_ids))), limit)

    def products_in(self, company: str, kind: Kind, source: str) -> set[str]:
        with self._file.transaction() as database:
            name = company, kind, batch_rank(company, kind, source)
            rows = database.execute(f"SELECT product_id FROM vectors WHERE {_BATCH}", name)
            return {product_id for (product_id,) in rows}

    def drop(self) -> None:
        with self._file.transaction() as database:
            database.executescript("DELETE FROM vectors; VACUUM")
            self._tables.clear()

    def _table(self, company: str, kind: Kind, store: str) -> tuple[Array, Vectors]:
        with self._file.transaction() as database:
            # It changes when another process writes, as a rebuild does.
            (version,) = database.execute("PRAGMA data_version").fetchone()
            if version != self._data_version:
                self._tables, self._data_version = {}, version
            key = company, kind, store
            if key not in self._tables:
                found = self._select("by_store", "store = ?", key, limit=-1)
                self._tables[key] = np.array(found.product_ids, object), unit(found.vectors)
            return self._tables[key]

    def _select(self, index: str, condition: str, values: tuple[str, ...], limit: int) -> Examples:
        statement = (
            f"SELECT product_id, vector, source, position FROM vectors INDEXED BY {index} "
            f"WHERE company = ? AND kind = ? AND {condition} ORDER BY {_NEWEST_FIRST} LIMIT ?"
        )
        with self._file.transaction() as database:
            rows = database.execute(statement, (*values, limit)).fetchall()
        vectors = np.frombuffer(b"".join(row[1] for row in rows), "<f4").reshape(len(rows), -1 if rows else 0)
        return Examples([row[0] for row in rows], vectors, [row[2:] for row in rows])
