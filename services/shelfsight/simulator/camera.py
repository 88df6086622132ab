"""What a shop's light and a cheap camera do to a picture."""

from random import Random

import cv2
import numpy as np

from shelfsight.core.arrays import Array, Pixels
from shelfsight.simulator import paint


def photograph(scene: Array, rng: Random, harshness: float = 1) -> Pixels:
    """Uneven light, glare, colour cast, blur, noise and JPEG. A `harshness` of 0 is a studio."""
    height, width = scene.shape[:2]
    light = np.exp(paint.smooth_noise(rng, width, height, 3, 3) * rng.uniform(0, 0.3) * harshness)
    warmth, tint = rng.gauss(0.02, 0.09) * harshness, rng.gauss(0, 0.035) * harshness
    exposure = np.exp(rng.gauss(-0.03, 0.26) * harshness)
    gains = exposure * np.exp([warmth, tint, -warmth * 1.3])
    lit = scene.astype(np.float32) * cv2.merge([light * float(gain) for gain in gains])
    if rng.random() < 0.25 * harshness:
        lit += _glare(width, height, rng)[..., None]
    black_level = rng.uniform(-0.08, 0.1) * harshness
    curve = np.linspace(0, 1, 256) ** np.exp(rng.gauss(0, 0.16) * harshness) * (1 - black_level) + black_level
    photo = cv2.LUT(cv2.convertScaleAbs(np.maximum(lit, 0)), (np.clip(curve, 0, 1) * 255).astype(np.uint8))

    grey = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = 1 + rng.uniform(-0.35, 0.2) * harshness
    photo = _blur(cv2.addWeighted(photo, saturation, grey, 1 - saturation, 0), rng, harshness)
    grain = paint.noise(rng, height, width) * (rng.random() ** 2 * 8 * harshness)
    photo = cv2.add(photo, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    _, jpeg = cv2.imencode(".jpg", photo, (cv2.IMWRITE_JPEG_QUALITY, round(95 - rng.uniform(0, 55) * harshness)))
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _glare(width: int, height: int, rng: Random) -> Array:
    """Haze, strip lights and spots, as a fridge door or cellophane reflects them."""
    glare = np.maximum(paint.smooth_noise(rng, 64, 64, 5, 4), 0) * rng.uniform(0, 45)
    for _ in range(rng.randint(0, 4)):
        x, y, reach = rng.randrange(64), rng.randrange(64), rng.choice((0, 3, 25))
        end = x + rng.randint(-reach, reach), y + rng.randint(-reach, reach)
        cv2.line(glare, (x, y), end, (rng.uniform(60, 260),), rng.randint(1, 2))
    return cv2.resize(cv2.GaussianBlur(glare, (0, 0), rng.uniform(0.6, 2)), (width, height))


def _blur(photo: Pixels, rng: Random, harshness: float) -> Pixels:
    roll = rng.random()
    if roll < 0.1 * harshness:
        smear = np.zeros((7, 7), np.float32)
        x, y = rng.randint(0, 3), rng.randint(0, 6)
        cv2.line(smear, (x, y), (6 - x, 6 - y), (1,))
        return cv2.filter2D(photo, -1, smear / smear.sum())
    if roll < 0.4 * harshness:
        return cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 1.5))
    if roll > 0.7:
        return cv2.addWeighted(photo, 1.6, cv2.GaussianBlur(photo, (0, 0), 1.2), -0.6, 0)
    return photo
