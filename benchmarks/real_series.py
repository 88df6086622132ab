"""Makes a camera's series out of each real labelled photo, by relighting, shifting and swapping packs."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from measures import STRANGER
from PIL import Image, ImageSequence

from shelfsight.core.arrays import Array, Boxes, Pixels
from shelfsight.core.geometry import clipped, ious, sizes, warped
from shelfsight.learning.series import Named, Series
from shelfsight.simulator.camera import photograph
from shelfsight.simulator.canvas import Canvas
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.obstructions import draw_obstruction
from shelfsight.vision.crops import cut, resized
from shelfsight.vision.labels.dataset import LabelledPhoto
from shelfsight.vision.photos import read_photo

_FRAMES = 10
_SWAPS_AT = (3, 6)
_PASSING_AT = (2, 3, 5, 7, 8)
_HARSHNESS = 0.5


def make_series(
    photos: Sequence[LabelledPhoto],
    examples: Sequence[LabelledPhoto],
    folder: Path,
    seed: int,
    people: Sequence[Array] = (),
) -> Series:
    """Each camera's first frame is labelled. With `people`, nothing is swapped, and they and trolleys pass by."""
    truth: dict[Path, Named] = {}
    labelled = list(examples)
    for number, photo in enumerate(photos):
        rng, pixels = Random(f"{seed} {number}"), read_photo(photo.path).copy()
        known = [position for position, name in enumerate(photo.product_ids) if name != STRANGER]
        boxes, names = photo.boxes[known], [photo.product_ids[position] for position in known]
        for step in range(_FRAMES if names else 0):
            if step in _SWAPS_AT and not people:
                _swap_two(pixels, boxes, names, rng)
            scene = _passed_by(pixels, people, rng) if people and step in _PASSING_AT else pixels
            frame, shifted = _retaken(scene, boxes, rng)
            path = folder / "frames/store" / f"cam{number}" / f"cam{number}_20260302T{step + 9:02}0000Z.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(frame).save(path, quality=92)
            truth[path] = shifted, list(names)
            if not step:
                labelled.append(LabelledPhoto(Path(shutil.copy(path, folder)), shifted, list(names)))
    return Series(folder / "frames", [], labelled, truth=truth)


def cut_out_people(aisle: Path) -> list[Array]:
    """Float RGBA, from a fixed camera's frames: the largest thing that differs from the empty aisle."""
    with Image.open(aisle) as clip:
        frames = np.stack([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(clip)])
    empty, people = np.median(frames, axis=0).astype(np.uint8), []
    for frame in frames:
        differs = (cv2.blur(cv2.absdiff(frame, empty).max(2), (5, 5)) > 28).astype(np.uint8)
        contours, _ = cv2.findContours(differs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outline = max(contours, key=cv2.contourArea, default=None)
        if outline is not None and cv2.contourArea(outline) > 0.03 * differs.size:
            mask = cv2.fillPoly(np.zeros_like(differs), [outline], (1,))
            left, top, width, height = cv2.boundingRect(outline)
            people.append(np.dstack([frame, mask]).astype(np.float32)[top : top + height, left : left + width])
    assert people, f"nobody passes in {aisle}"
    return people


def _swap_two(pixels: Pixels, boxes: Boxes, names: list[str], rng: Random) -> None:
    """Two packs of different products and about one shape change places."""
    alone = np.sort(ious(boxes, boxes), axis=1)[:, :-1].max(1, initial=0) < 0.15
    alike = np.abs(np.log(sizes(boxes)[:, None] / sizes(boxes))).max(2) < 0.35
    pairs = np.argwhere(alike & np.outer(alone, alone) & np.not_equal.outer(names, names)).tolist()
    if pairs:
        first, second = rng.choice(pairs)
        one, other = cut(pixels, boxes[first]), cut(pixels, boxes[second])
        one[...], other[...] = resized(other, *one.shape[1::-1]), resized(one, *other.shape[1::-1])
        names[first], names[second] = names[second], names[first]


def _passed_by(pixels: Pixels, people: Sequence[Array], rng: Random) -> Pixels:
    figure = rng.choice(people) if rng.random() < 0.6 else draw_obstruction("trolley", 4, rng, Materials())
    canvas = Canvas(pixels)
    zoom = min(rng.uniform(0.6, 1) * canvas.height / len(figure), 0.6 * canvas.width / figure.shape[1])
    figure = cv2.resize(figure, None, fx=zoom, fy=zoom)
    canvas.paste(figure, rng.uniform(0, canvas.width - figure.shape[1]), canvas.height - len(figure))
    return cv2.convertScaleAbs(canvas.pixels)


def _retaken(pixels: Pixels, boxes: Boxes, rng: Random) -> tuple[Pixels, Boxes]:
    height, width = pixels.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), rng.gauss(0, 0.3), 1)
    motion[:, 2] += rng.uniform(-0.01, 0.01) * width, rng.uniform(-0.01, 0.01) * height
    moved = cv2.warpAffine(pixels, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return photograph(moved, rng, _HARSHNESS), clipped(warped(boxes, np.vstack([motion, (0, 0, 1)])), width, height)
