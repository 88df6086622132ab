"""The vector index port as one Qdrant collection."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any
from uuid import UUID

import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from shelfsight.adapters.outages import outage_of
from shelfsight.adapters.qdrant_connection import qdrant_client
from shelfsight.core.arrays import Vectors
from shelfsight.core.ports import Batch, Examples, Kind, batch_rank
from shelfsight.core.settings.servers import QdrantSettings

# Qdrant takes requests of up to 32 MB by default, and a vector is about 10 kB of JSON.
_PAGE = 512
_FILTERED_FIELDS = ("company", "kind", "store", "source", "product_id")
_CONFLICT = 409
_TIMEOUT_S = 120
_RESCORED = models.SearchParams(quantization=models.QuantizationSearchParams(rescore=True, oversampling=3))


class QdrantIndex:
    def __init__(self, client: QdrantClient, collection: str) -> None:
        self._client = client
        self._collection = collection

    def create(self, dimensions: int) -> None:
        with _outages():
            if not self._client.collection_exists(self._collection):
                try:
                    self._client.create_collection(self._collection, _vector_settings(dimensions))
                except UnexpectedResponse as error:
                    if error.status_code != _CONFLICT:
                        raise
            for field in _FILTERED_FIELDS:
                schema = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=field == "store")
                self._client.create_payload_index(self._collection, field, schema)

    def replace(self, company: str, batches: Sequence[Batch]) -> None:
        points = [point for batch in batches for point in _points(company, batch)]
        with _outages():
            # New points first, so that a search in between finds a product twice rather than not at all.
            for first in range(0, len(points), _PAGE):
                self._client.upsert(self._collection, points[first : first + _PAGE])
            for kind in {batch.kind for batch in batches}:
                stale = _filter(company=company, kind=kind, source=[one.source for one in batches if one.kind == kind])
                stale.must_not = [models.HasIdCondition(has_id=[point.id for point in points])] if points else None
                self._client.delete(self._collection, stale)

    def nearest(self, company: str, kind: Kind, store: str, queries: Vectors, limit: int) -> list[list[str]]:
        within = _filter(company=company, kind=kind, store=store)
        found = []
        with _outages():
            for first in range(0, len(queries), _PAGE):
                requests = [
                    models.QueryRequest(
                        query=query, filter=within, params=_RESCORED, limit=limit, with_payload=["product_id"]
                    )
                    for query in queries[first : first + _PAGE].tolist()
                ]
                found += self._client.query_batch_points(self._collection, requests)
        return [[_payload(point)["product_id"] for point in answer.points] for answer in found]

    def newest(self, company: str, kind: Kind, limit: int, product_ids: Sequence[str] | None = None) -> Examples:
        within = _filter(company=company, kind=kind, **({} if product_ids is None else {"product_id": product_ids}))
        points = list(self._scroll(within, limit, with_vectors=True))
        # A cosine collection keeps only directions.
        rows = [np.array(point.vector, np.float32) * np.float32(_payload(point)["length"]) for point in points]
        names = [_payload(point)["product_id"] for point in points]
        origins = [(_payload(point)["source"], int(str(point.id)[-4:], 16)) for point in points]
        return Examples(names, np.stack(rows) if rows else np.zeros((0, 0)), origins)

    def products_in(self, company: str, kind: Kind, source: str) -> set[str]:
        points = self._scroll(_filter(company=company, kind=kind, source=source), 2**31, with_vectors=False)
        return {_payload(point)["product_id"] for point in points}

    def drop(self) -> None:
        with _outages():
            self._client.delete_collection(self._collection)

    def _scroll(self, within: models.Filter, limit: int, *, with_vectors: bool) -> Iterator[models.Record]:
        """In the order of the points' ids."""
        offset = None
        while limit > 0:
            with _outages():
                page, offset = self._client.scroll(
                    self._collection, within, min(limit, _PAGE), offset=offset, with_vectors=with_vectors
                )
            yield from page
            limit = limit - len(page) if offset is not None else 0


def connect(settings: QdrantSettings, collection: str) -> QdrantIndex:
    return QdrantIndex(qdrant_client(settings, _TIMEOUT_S), collection)


def _vector_settings(dimensions: int) -> models.VectorParams:
    """A search scans one store's vectors as bytes in memory, and scores the best again from the disk.

    There is no HNSW graph: under a filter as narrow as one store, it can miss even an identical vector.
    """
    in_bytes = models.ScalarQuantizationConfig(type=models.ScalarType.INT8, always_ram=True)
    return models.VectorParams(
        size=dimensions,
        distance=models.Distance.COSINE,
        hnsw_config=models.HnswConfigDiff(m=0, payload_m=0),
        quantization_config=models.ScalarQuantization(scalar=in_bytes),
        on_disk=True,
    )


def _points(company: str, batch: Batch) -> Iterator[models.PointStruct]:
    """Ids begin with the time counted backwards, so that a scroll gives the newest first."""
    stem = f"{2**47 - batch.time_ms:012x}{batch_rank(company, batch.kind, batch.source)}"
    shared = {"company": company, "kind": batch.kind.value, "store": batch.store, "source": batch.source}
    for position, (product_id, vector) in enumerate(zip(batch.product_ids, batch.vectors, strict=True)):
        payload = shared | {"product_id": product_id, "length": float(np.linalg.norm(vector))}
        yield models.PointStruct(id=str(UUID(f"{stem}{position:04x}")), vector=vector.tolist(), payload=payload)


def _filter(**wanted: str | Sequence[str]) -> models.Filter:
    return models.Filter(
        must=[
            models.FieldCondition(
                key=field,
                match=models.MatchValue(value=str(value)) if isinstance(value, str) else models.MatchAny(any=[*value]),
            )
            for field, value in wanted.items()
        ]
    )


def _payload(point: models.Record | models.ScoredPoint) -> dict[str, Any]:
    return point.payload or {}


def _outages() -> AbstractContextManager[None]:
    return outage_of("Qdrant", ApiException)
