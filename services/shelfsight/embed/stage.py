"""The embed stage."""

from collections.abc import Callable

import numpy as np

from shelfsight.core.messages import facing_boxes, to_boxes, to_matrix
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.embed.pack_shots import FEW_PICTURES, embed_pack_shot
from shelfsight.v1.events_pb2 import Event, ProductUpdate
from shelfsight.vision.stored_photos import StoredPhotos

_LOOKS = 8


class EmbedStage:
    def __init__(self, embedder_of: Callable[[str], Embedder], photos: StoredPhotos) -> None:
        self._embedder_of = embedder_of
        self._photos = photos

    def handle(self, event: Event) -> list[Event]:
        embedder, frame, labelling = self._embedder_of(event.bundle.embedder), event.frame, event.labelling.labelling
        if frame.facings:
            pixels = self._photos.pixels(frame.photo_key, frame.source)
            frame.vectors.CopyFrom(to_matrix(embedder.embed_many(pixels, fronts_of(facing_boxes(frame)))))
        elif labelling.labels:
            pixels = self._photos.pixels(labelling.photo_key, labelling.file_name)
            vectors = embedder.embed_many(pixels, to_boxes(label.box for label in labelling.labels))
            event.labelling.vectors.CopyFrom(to_matrix(vectors))
            if event.labelling.bystanders:
                others = embedder.embed_many(pixels, fronts_of(to_boxes(event.labelling.bystanders)))
                event.labelling.bystander_vectors.CopyFrom(to_matrix(others))
        elif event.product.counts_as and event.product.product.pack_shot_keys:
            self._embed_pack_shots(embedder, event.product)
        return [event]

    def _embed_pack_shots(self, embedder: Embedder, update: ProductUpdate) -> None:
        keys, product_id = update.product.pack_shot_keys, update.product.product_id
        looks = _LOOKS if len(keys) <= FEW_PICTURES else 0
        shots = [embed_pack_shot(embedder, self._photos.pack_shot(key), product_id, looks) for key in keys]
        update.vectors.CopyFrom(to_matrix(np.stack([shot[0] for shot in shots])))
        if looks:
            update.looks.CopyFrom(to_matrix(np.concatenate(shots)))
