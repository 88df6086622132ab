"""Embeds a user's pack shots and labelled photos, which are what search compares crops with."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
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


def embed_gallery(
    embedder: Embedder, catalogs: Sequence[Path], datasets: Sequence[Path], pool: ThreadPoolExecutor, on_error: OnError
) -> tuple[list[str], Vectors]:
    """A product id and a vector for each example. Two spellings of one barcode take the first one met."""
    jobs: list[tuple[list[str], Callable[[], Vectors]]] = [
        ([shot.product_id], partial(_embed_pack_shot, embedder, shot))
        for catalog in catalogs
        for shot in find_pack_shots(catalog, on_error)
    ]
    jobs += [
        (photo.product_ids, partial(_embed_labelled, embedder, photo))
        for dataset in datasets
        for photo in read_labels(dataset, on_error)
        if photo.product_ids
    ]
    spellings: dict[str, str] = {}
    product_ids, vectors = [], []
    futures = [(names, pool.submit(job)) for names, job in jobs]
    try:
        for names, future in futures:
            try:
                vectors.append(future.result())
            except InputError as error:
                on_error(error)
            else:
                product_ids += [spellings.setdefault(product_key(name), name) for name in names]
    finally:
        for _, future in futures:
            future.cancel()
    return product_ids, np.concatenate(vectors) if vectors else np.zeros((0, 0), np.float32)


def _embed_pack_shot(embedder: Embedder, shot: PackShot) -> Vectors:
    pixels = shot.read()
    return embedder.embed(pixels, whole_box(pixels))


def _embed_labelled(embedder: Embedder, photo: LabelledPhoto) -> Vectors:
    return embedder.embed(read_photo(photo.path), photo.boxes)
