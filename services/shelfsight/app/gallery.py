"""Embeds a user's pack shots and labelled photos, which are what search compares crops with."""

import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shelfsight.core.arrays import Vectors
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.geometry import whole_box
from shelfsight.core.products import product_key
from shelfsight.embed.embedder import Embedder
from shelfsight.vision.catalog import PackShot, find_pack_shots
from shelfsight.vision.labels.dataset import LabelledPhoto, read_labels
from shelfsight.vision.photos import read_photo
from shelfsight.vision.shelf_looks import shelf_looks

_LOOKS_IN_ALL = 200
_LOOKS_PER_SHOT = (3, 8)
_FEW_PICTURES = 2


@dataclass(frozen=True)
class Gallery:
    """A product id and a vector for each example. Each of `looks` is one pack shot under imagined conditions."""

    product_ids: list[str] = field(default_factory=list)
    vectors: list[Vectors] = field(default_factory=list)
    looks: list[Vectors] = field(default_factory=list)


def embed_gallery(
    embedder: Embedder, catalogs: Sequence[Path], datasets: Sequence[Path], pool: ThreadPoolExecutor, on_error: OnError
) -> Gallery:
    """Two spellings of one barcode take the first one met."""
    shots = [shot for catalog in catalogs for shot in find_pack_shots(catalog, on_error)]
    photos = [photo for dataset in datasets for photo in read_labels(dataset, on_error) if photo.product_ids]
    looks = _share_out_looks(shots)
    jobs: list[Future[Gallery]] = [pool.submit(_embed_pack_shot, embedder, shot, looks.get(shot, 0)) for shot in shots]
    jobs += [pool.submit(_embed_labelled, embedder, photo) for photo in photos]

    gallery = Gallery()
    spellings: dict[str, str] = {}
    try:
        for job in jobs:
            try:
                part = job.result()
            except InputError as error:
                on_error(error)
                continue
            gallery.product_ids.extend(spellings.setdefault(product_key(name), name) for name in part.product_ids)
            gallery.vectors.extend(part.vectors)
            gallery.looks.extend(part.looks)
    finally:
        for job in jobs:
            job.cancel()
    return gallery


def _share_out_looks(shots: Sequence[PackShot]) -> dict[PackShot, int]:
    """A fixed budget, spread over the products whose own pictures are too few to show how they vary."""
    pictures = Counter(shot.product_id for shot in shots)
    needy = [shot for shot in shots if pictures[shot.product_id] <= _FEW_PICTURES]
    each = int(np.clip(_LOOKS_IN_ALL // max(1, len(needy)), *_LOOKS_PER_SHOT))
    return dict.fromkeys(needy[:: max(1, -(-len(needy) * each // _LOOKS_IN_ALL))], each)


def _embed_pack_shot(embedder: Embedder, shot: PackShot, look_count: int) -> Gallery:
    pixels = shot.read()
    vector = embedder.embed(pixels, whole_box(pixels))
    if not look_count:
        return Gallery([shot.product_id], [vector])
    seed = zlib.crc32(product_key(shot.product_id).encode(errors="replace"))
    looks = embedder.embed(*shelf_looks(pixels, look_count, seed))
    return Gallery([shot.product_id], [vector], [np.vstack([vector, looks])])


def _embed_labelled(embedder: Embedder, photo: LabelledPhoto) -> Gallery:
    return Gallery(photo.product_ids, [embedder.embed(read_photo(photo.path), photo.boxes)])
