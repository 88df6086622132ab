"""The vector index port as a comparison with every vector. They are kept in SQLite."""

import json
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from shelfsight.adapters.byte_product import byte_product
from shelfsight.adapters.sqlite_file import SqliteFile
from shelfsight.core.arrays import Vectors
from shelfsight.core.ports import Batch, Examples, Kind, batch_rank
from shelfsight.core.vector_table import VectorTable

_HELD_BYTES = 5 * 2**29
"""Enough for 2.6 million vectors of 512. Past it, the store that was searched longest ago is let go."""
_NEWEST_FIRST = "time_ms DESC, rank, position"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS vectors (
    company TEXT, kind TEXT, rank TEXT, source TEXT, position INT, store TEXT, time_ms INT, product_id TEXT,
    vector BLOB, PRIMARY KEY (company, kind, rank, position));
CREATE INDEX IF NOT EXISTS by_store ON vectors (company, kind, store, rank);
CREATE INDEX IF NOT EXISTS by_time ON vectors (company, kind, {_NEWEST_FIRST});
CREATE INDEX IF NOT EXISTS by_product ON vectors (company, kind, product_id, {_NEWEST_FIRST});
"""
_PRIMARY_KEY = "sqlite_autoindex_vectors_1"
_LISTED = "(SELECT value FROM json_each(?))"
_BATCH = "company = ? AND kind = ? AND rank = ?"

_TableName = tuple[str, Kind, str]
"""Company, kind and store."""


class ExactIndex:
    def __init__(self, path: Path | None = None, held_bytes: int = _HELD_BYTES) -> None:
        self._file = SqliteFile(path, _SCHEMA)
        self._held_bytes = held_bytes
        self._tables: OrderedDict[_TableName, VectorTable] = OrderedDict()
        self._data_version = None

    def create(self, dimensions: int) -> None:
        """Its table takes vectors of any size."""

    def replace(self, company: str, batches: Sequence[Batch]) -> None:
        changed: dict[_TableName, set[str]] = defaultdict(set)
        with self._file.transaction() as database:
            for batch in batches:
                name = company, batch.kind, batch_rank(company, batch.kind, batch.source)
                old_stores = database.execute(f"DELETE FROM vectors WHERE {_BATCH} RETURNING store", name).fetchall()
                for (store,) in {*old_stores, (batch.store,)}:
                    changed[company, batch.kind, store].add(batch.source)
                vectors = batch.vectors.astype(_stored_type(batch.kind))
                rows = (
                    (*name, batch.source, position, batch.store, batch.time_ms, product_id, vector.tobytes())
                    for position, (product_id, vector) in enumerate(zip(batch.product_ids, vectors, strict=True))
                )
                database.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            # They are out of memory until the commit has gone well.
            held = {table: self._tables.pop(table) for table in changed.keys() & self._tables.keys()}
            database.commit()
            for table, old in held.items():
                self._hold(table, old.replaced(changed[table], self._read_table(table, changed[table])))

    def nearest(self, company: str, kind: Kind, store: str, queries: Vectors, limit: int) -> list[list[str]]:
        with self._file.transaction() as database:
            # It changes when another process writes, as a rebuild does.
            (version,) = database.execute("PRAGMA data_version").fetchone()
            if version != self._data_version:
                self._tables, self._data_version = OrderedDict(), version
            name = company, kind, store
            table = self._tables.pop(name, None) or self._read_table(name)
            self._hold(name, table)
        return table.nearest(queries, limit, byte_product)

    def newest(self, company: str, kind: Kind, limit: int, product_ids: Sequence[str] | None = None) -> Examples:
        order = f"ORDER BY {_NEWEST_FIRST} LIMIT ?"
        if product_ids is None:
            return self._select("by_time", company, kind, order, limit)
        if len(product_ids) == 1:
            # Only so does SQLite stop at the limit, instead of sorting all of the product's rows.
            return self._select("by_product", company, kind, f"AND product_id = ? {order}", *product_ids, limit)
        wanted = f"AND product_id IN {_LISTED} {order}"
        return self._select("by_product", company, kind, wanted, json.dumps(list(product_ids)), limit)

    def products_in(self, company: str, kind: Kind, source: str) -> set[str]:
        with self._file.transaction() as database:
            name = company, kind, batch_rank(company, kind, source)
            # Left to itself, SQLite would scan all of the company in `by_product`.
            rows = database.execute(f"SELECT product_id FROM vectors INDEXED BY {_PRIMARY_KEY} WHERE {_BATCH}", name)
            return {product_id for (product_id,) in rows}

    def drop(self) -> None:
        with self._file.transaction() as database:
            database.executescript("DELETE FROM vectors; VACUUM")
            self._tables.clear()

    def _hold(self, name: _TableName, table: VectorTable) -> None:
        self._tables[name] = table
        while len(self._tables) > 1 and sum(one.size_bytes for one in self._tables.values()) > self._held_bytes:
            self._tables.popitem(last=False)

    def _read_table(self, name: _TableName, sources: Collection[str] = ()) -> VectorTable:
        """All of it, or only the rows of some batches."""
        company, kind, store = name
        ranks = [json.dumps([batch_rank(company, kind, source) for source in sources])] if sources else []
        wanted = "AND store = ?" + f" AND rank IN {_LISTED}" * len(ranks)
        found = self._select("by_store", company, kind, wanted, store, *ranks)
        return VectorTable.of([source for source, _ in found.origins], found.product_ids, found.vectors)

    def _select(self, index: str, company: str, kind: Kind, rest: str, *values: str | int) -> Examples:
        statement = (
            f"SELECT product_id, vector, source, position FROM vectors INDEXED BY {index} "
            f"WHERE company = ? AND kind = ? {rest}"
        )
        with self._file.transaction() as database:
            rows = database.execute(statement, (company, kind, *values)).fetchall()
        numbers = np.frombuffer(b"".join(row[1] for row in rows), _stored_type(kind))
        vectors = numbers.astype(np.float32, copy=False).reshape(len(rows), -1 if rows else 0)
        return Examples([row[0] for row in rows], vectors, [row[2:] for row in rows])


def _stored_type(kind: Kind) -> str:
    """Events carry vectors as half floats, so only means have any more digits to keep."""
    return "<f4" if kind == Kind.MEAN else "<f2"
