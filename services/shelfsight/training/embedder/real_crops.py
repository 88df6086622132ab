"""The real crops that a training run is given: from files, and from an installation's own records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.core.errors import InputError, OnError
from shelfsight.core.geometry import whole_box
from shelfsight.core.messages import to_boxes
from shelfsight.core.ports import Blobs
from shelfsight.core.products import product_key
from shelfsight.records.library import Library
from shelfsight.training import sources
from shelfsight.training.options import EmbedderOptions
from shelfsight.vision.catalog import find_pack_shots
from shelfsight.vision.stored_photos import StoredPhotos

View: TypeAlias = tuple[Pixels, Array]
"""A picture, and the product's box in it."""
Records: TypeAlias = tuple[Library, Blobs]


class Identity(NamedTuple):
    """Two companies may use one id for different things, or two ids for one thing. Files belong to no company."""

    company: str
    product: str
    category: str = ""


@dataclass(frozen=True)
class Crop:
    """An unlabelled one has no `identity`, and a pack shot has no `camera`."""

    view: View
    identity: Identity | None
    photo: str
    camera: str = ""


@dataclass(frozen=True)
class RealCrops:
    crops: Sequence[Crop]

    @cached_property
    def products(self) -> dict[Identity, list[int]]:
        """The positions of each one's crops."""
        positions = defaultdict(list)
        for position, crop in enumerate(self.crops):
            if crop.identity:
                positions[crop.identity].append(position)
        return dict(positions)

    @cached_property
    def named(self) -> list[list[int]]:
        return list(self.products.values())

    @cached_property
    def unnamed(self) -> list[list[int]]:
        """The positions of each unlabelled photo's crops."""
        positions = defaultdict(list)
        for position, crop in enumerate(self.crops):
            if not crop.identity:
                positions[crop.photo].append(position)
        return list(positions.values())

    @property
    def labelled(self) -> Array:
        """The positions of all the named crops, product by product."""
        return np.array([position for own in self.named for position in own], int)

    @property
    def labels(self) -> Array:
        """The number of each one's product."""
        return np.repeat(np.arange(len(self.named)), list(map(len, self.named)))


def read_real_crops(options: EmbedderOptions, records: Records | None, on_error: OnError) -> RealCrops:
    stored = [crop for company in options.companies if records for crop in _stored(*records, company)]
    return RealCrops([*_in_files(options, on_error), *stored, *_unlabelled(options, on_error)])


def _in_files(options: EmbedderOptions, on_error: OnError) -> Iterator[Crop]:
    shots = [shot for catalog in options.catalogs for shot in find_pack_shots(catalog, on_error)]
    if options.catalogs and not shots:
        raise InputError(options.catalogs[0], "no photos in this folder")
    for shot in sources.tracked(shots, "Reading the catalogue"):
        try:
            yield Crop(_whole(shot.read()), Identity("", product_key(shot.product_id)), str(shot.path))
        except InputError as error:
            on_error(error)
    for pixels, photo in sources.read_labelled(options.labels, on_error):
        for product_id, box in zip(photo.product_ids, photo.boxes, strict=True):
            # A label file does not say which camera took a photo, so each photo counts as its own.
            yield Crop(sources.view_of(pixels, box), Identity("", product_key(product_id)), *[str(photo.path)] * 2)


def _stored(library: Library, blobs: Blobs, company: str) -> Iterator[Crop]:
    products, photos = library.catalog.all(company), StoredPhotos(blobs, kept=1)
    if not products:
        raise InputError(company, "this company has no products or labels")
    identities = {one.product_id: Identity(company, one.product_id, one.category) for one in products}
    for product in sources.tracked(products, f"Reading the catalogue of {company}"):
        if counts_as := library.catalog.counts_as(company, product.product_id):
            yield from (
                Crop(_whole(photos.pack_shot(key)), identities[counts_as], key) for key in product.pack_shot_keys
            )
    for stored in sources.tracked(list(library.labellings.all(company)), f"Reading the labels of {company}"):
        labels = library.labellings.update_for(company, stored.id).labelling.labels
        for label, box in zip(labels, to_boxes(label.box for label in labels), strict=True):
            view = sources.view_of(photos.pixels(stored.photo_key, stored.file_name), box)
            yield Crop(view, identities[label.product_id], stored.photo_key, stored.camera or stored.photo_key)


def _unlabelled(options: EmbedderOptions, on_error: OnError) -> Iterator[Crop]:
    if options.unlabelled:
        detector = sources.load_detector(options.detector)
        for number, pixels in enumerate(sources.read_photos(options.unlabelled, "Finding products", on_error)):
            for box in sources.clearest_boxes(detector.detect(pixels)):
                yield Crop(sources.view_of(pixels, box), None, str(number))


def _whole(pixels: Pixels) -> View:
    return sources.view_of(pixels, whole_box(pixels)[0])
