"""The embed stage."""

from collections.abc import Callable

import numpy as np

from shelfsight.core.arrays import Boxes, Vectors
from shelfsight.core.messages import facing_boxes, to_boxes, to_matrix
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.embed.pack_shots import FEW_PICTURES, embed_pack_shot
from shelfsight.embed.reuse import VectorCache
from shelfsight.v1.events_pb2 import Event, LabellingUpdate, ProductUpdate
from shelfsight.vision.stored_photos import StoredPhotos

_LOOKS = 8


class EmbedStage:
    def __init__(
        self, embedder_of: Callable[[str], Embedder], photos: StoredPhotos, cache: VectorCache | None = None
    ) -> None:
        self._embedder_of = embedder_of
        self._photos = photos
        self._cache = cache

    def handle(self, event: Event) -> list[Event]:
        embedder = self._embedder_of(event.bundle.embedder)
        if event.frame.facings:
            self._embed_frame(embedder, event)
        elif event.labelling.labelling.labels:
            self._embed_labels(embedder, event.labelling)
        elif event.product.counts_as and event.product.product.pack_shot_keys:
            self._embed_pack_shots(embedder, event.product)
        return [event]

    def _embed_frame(self, embedder: Embedder, event: Event) -> None:
        frame = event.frame

        def embed(boxes: Boxes) -> Vectors:
            return embedder.embed_stored(self._photos, frame.photo_key, frame.source, fronts_of(boxes))

        if self._cache:
            self._cache.add_vectors(event, embed)
        else:
            frame.vectors.CopyFrom(to_matrix(embed(facing_boxes(frame))))

    def _embed_labels(self, embedder: Embedder, update: LabellingUpdate) -> None:
        labelling, count = update.labelling, len(update.labelling.labels)
        boxes = np.vstack([to_boxes(label.box for label in labelling.labels), fronts_of(to_boxes(update.bystanders))])
        vectors = embedder.embed_stored(self._photos, labelling.photo_key, labelling.file_name, boxes)
        update.vectors.CopyFrom(to_matrix(vectors[:count]))
        if update.bystanders:
            update.bystander_vectors.CopyFrom(to_matrix(vectors[count:]))

    def _embed_pack_shots(self, embedder: Embedder, update: ProductUpdate) -> None:
        keys, product_id = update.product.pack_shot_keys, update.product.product_id
        looks = _LOOKS if len(keys) <= FEW_PICTURES else 0
        shots = [embed_pack_shot(embedder, self._photos.pack_shot(key), product_id, looks) for key in keys]
        update.vectors.CopyFrom(to_matrix(np.stack([shot[0] for shot in shots])))
        if looks:
            update.looks.CopyFrom(to_matrix(np.concatenate(shots)))
