"""An evaluation as one HTML file, with its pictures inside it."""

import base64
import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment
from PIL import Image

from shelfsight.core.arrays import Pixels
from shelfsight.core.products import product_key
from shelfsight.learning.evaluation import Crop, Evaluation
from shelfsight.vision.catalog import PackShot
from shelfsight.vision.crops import cut, scaled
from shelfsight.vision.photos import read_photo

_CROP_HEIGHT_PX = 128


def as_html(evaluation: Evaluation, shots: Sequence[PackShot]) -> str:
    photo_at = lru_cache(4)(read_photo)
    shot_of = {product_key(shot.product_id): shot for shot in shots}

    def crop_uri(crop: Crop) -> str:
        return _data_uri(cut(photo_at(crop[0]), crop[1]))

    def pack_shot_uri(product_id: str) -> str:
        return _data_uri(shot.read()) if (shot := shot_of.get(product_key(product_id))) else ""

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "crop": crop_uri,
        "pack_shot": pack_shot_uri,
        "percent": "{:.1%}".format,
        "count": "{:,}".format,
    }
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8")).render(vars(evaluation))


def _data_uri(pixels: Pixels) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(scaled(pixels, _CROP_HEIGHT_PX / max(pixels.shape[:2]))).save(jpeg, "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
