"""A pack shot's vector, and its vectors under imagined shelf conditions."""

import zlib

import numpy as np

from shelfsight.core.arrays import Pixels, Vectors
from shelfsight.core.geometry import whole_box
from shelfsight.core.products import product_key
from shelfsight.embed.embedder import Embedder
from shelfsight.vision.shelf_looks import shelf_looks

FEW_PICTURES = 2
"""With more than this, a product's own pictures show how it varies, and it needs no imagined looks."""


def embed_pack_shot(embedder: Embedder, pixels: Pixels, product_id: str, looks: int) -> Vectors:
    """The first row is the pack shot itself."""
    vector = embedder.embed(pixels, whole_box(pixels))
    seed = zlib.crc32(product_key(product_id).encode(errors="replace"))
    return np.vstack([vector, embedder.embed(*shelf_looks(pixels, looks, seed))]) if looks else vector
