"""Embeds a user's pack shots and labelled photos, which are what search compares crops with."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shelfsight.core.arrays import Vectors
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.ports import Batch, Kind
from shelfsight.core.products import product_key
from shelfsight.detect.bystanders import find_bystanders
from shelfsight.detect.detector import Detector
from shelfsight.embed.embedder import Embedder, fronts_of
from shelfsight.embed.pack_shots import FEW_PICTURES, embed_pack_shot
from shelfsight.search.screen import LEAST_LABELS
from shelfsight.search.space import NO_PRODUCT
from shelfsight.vision.catalog import PackShot, find_pack_shots
from shelfsight.vision.labels.dataset import LabelledPhoto, read_labels
from shelfsight.vision.photos import read_photo

_MOST_PHOTOS_SEARCHED = 64
_LOOKS_IN_ALL = 200
_LOOKS_PER_SHOT = (3, 8)

_Part: TypeAlias = tuple[Kind, list[str], Vectors]


def embed_gallery(
    detector: Detector,
    embedder: Embedder,
    catalogs: Sequence[Path],
    datasets: Sequence[Path],
    threads: int,
    on_error: OnError,
) -> list[Batch]:
    """Two spellings of one barcode take the first one met."""
    shots = [shot for catalog in catalogs for shot in find_pack_shots(catalog, on_error)]
    photos = [photo for dataset in datasets for photo in read_labels(dataset, on_error) if photo.product_ids]
    looks = _share_out_looks(shots)
    pool = ThreadPoolExecutor(threads)
    jobs = [pool.submit(_embed_pack_shot, embedder, shot, looks.get(shot, 0)) for shot in shots]
    searched = _searched_for_bystanders(photos)
    jobs += [
        pool.submit(_embed_labelled, embedder, photo, detector if number in searched else None)
        for number, photo in enumerate(photos)
    ]

    batches: list[Batch] = []
    spellings: dict[str, str] = {}
    try:
        for job in jobs:
            try:
                parts = job.result()
            except InputError as error:
                on_error(error)
                continue
            for kind, names, vectors in parts:
                spelled = [spellings.setdefault(product_key(name), name) for name in names]
                batches.append(Batch(kind, str(len(batches)), spelled, vectors))
    finally:
        pool.shutdown(cancel_futures=True)
    return batches


def _share_out_looks(shots: Sequence[PackShot]) -> dict[PackShot, int]:
    """A fixed budget, spread over the products whose own pictures are too few to show how they vary."""
    pictures = Counter(shot.product_id for shot in shots)
    needy = [shot for shot in shots if pictures[shot.product_id] <= FEW_PICTURES]
    each = int(np.clip(_LOOKS_IN_ALL // max(1, len(needy)), *_LOOKS_PER_SHOT))
    return dict.fromkeys(needy[:: max(1, -(-len(needy) * each // _LOOKS_IN_ALL))], each)


def _embed_pack_shot(embedder: Embedder, shot: PackShot, look_count: int) -> list[_Part]:
    vectors = embed_pack_shot(embedder, shot.read(), shot.product_id, look_count)
    looks = [(Kind.LOOK, [shot.product_id] * len(vectors), vectors)] if look_count else []
    return [(Kind.PACK_SHOT, [shot.product_id], vectors[:1]), *looks]


def _searched_for_bystanders(photos: Sequence[LabelledPhoto]) -> set[int]:
    """The detector is slow beside the embedder, so it sees an even sample, and only if a screen can come of it."""
    labels = Counter(name for photo in photos for name in photo.product_ids)
    if max(labels.values(), default=0) < LEAST_LABELS:
        return set()
    return set(np.linspace(0, len(photos) - 1, _MOST_PHOTOS_SEARCHED).round().astype(int).tolist())


def _embed_labelled(embedder: Embedder, photo: LabelledPhoto, detector: Detector | None) -> list[_Part]:
    pixels = read_photo(photo.path)
    parts = [(Kind.CROP, photo.product_ids, embedder.embed(pixels, photo.boxes))]
    if detector and len(others := find_bystanders(detector, pixels, photo.boxes)):
        parts.append((Kind.BYSTANDER, [NO_PRODUCT] * len(others), embedder.embed(pixels, fronts_of(others))))
    return parts
