"""Draws a recognition over its photo."""

import colorsys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.recognition import Box, Product, Recognition
from shelfsight.vision.crops import scaled
from shelfsight.vision.fonts import checked_font

_Colour: TypeAlias = tuple[int, ...]

_LEAST_SIDE_PX = 1400
_GAP = (235, 45, 45)
_OBSTRUCTION = (120, 130, 150)
_UNKNOWN = (255, 255, 255)
_BOX_ONLY = (70, 230, 110)
_MARK = (255, 130, 110)
_INK = (15, 15, 20)


@dataclass(frozen=True)
class _Caption:
    text: str
    box: Box
    colour: _Colour


def draw_recognition(
    pixels: Pixels, recognition: Recognition, font_file: Path | None = None, marks: Sequence[tuple[Box, str]] = ()
) -> Pixels:
    """A small photo is enlarged, so that names can be read. A run of one product shares one caption.

    The built-in font has Latin and Cyrillic letters. Names in other scripts need a `font_file`.
    `marks` are places to point out, each with a remark.
    """
    font = cv2.FontFace(str(checked_font(font_file)) if font_file else "sans")
    zoom = max(1, _LEAST_SIDE_PX / max(pixels.shape))
    picture = scaled(pixels, zoom)
    line = max(2, round(max(picture.shape) / 800))

    def zoomed(box: Box) -> Box:
        left, top, right, bottom = (round(edge * zoom) for edge in box)
        return left, top, right, bottom

    regions = [_Caption("gap", box, _GAP) for box in recognition.gaps]
    regions += [_Caption("obstruction", box, _OBSTRUCTION) for box in recognition.obstructions]
    for region in regions:
        left, top, right, bottom = zoomed(region.box)
        area = picture[top:bottom, left:right]
        area[...] = area * 0.65 + np.array(region.colour) * 0.35
        cv2.rectangle(picture, (left, top), (right, bottom), region.colour, line)
    for product in recognition.products:
        left, top, right, bottom = zoomed(product.box)
        cv2.rectangle(picture, (left + line, top + line), (right - line, bottom - line), _colour(product), line)
    for caption in (*regions, *_captions(recognition.products)):
        _write(
            picture, _Caption(caption.text, zoomed(caption.box), caption.colour), font, round(max(picture.shape) / 110)
        )
    for box, remark in marks:
        left, top, right, bottom = zoomed(box)
        draw_marks(picture, np.array([[left, top, right, bottom]]))
        upper_half = left, top, right, (top + bottom) // 2
        _write(picture, _Caption(remark, upper_half, _MARK), font, round(max(picture.shape) / 110))
    return picture


def draw_marks(picture: Pixels, boxes: Boxes) -> None:
    """In place. A dark edge shows them up on any pack."""
    line = max(2, round(max(picture.shape) / 400))
    for left, top, right, bottom in boxes.round().astype(int).tolist():
        cv2.rectangle(picture, (left, top), (right, bottom), _INK, line * 2)
        cv2.rectangle(picture, (left, top), (right, bottom), _MARK, line)


def _colour(product: Product) -> _Colour:
    if product.product_id is None:
        return _UNKNOWN if product.candidates else _BOX_ONLY
    # Red is kept for gaps.
    hue = 0.08 + zlib.crc32(product.product_id.encode(errors="replace")) % 997 / 997 * 0.8
    return tuple(round(channel * 255) for channel in colorsys.hsv_to_rgb(hue, 0.55, 1))


def _captions(products: Sequence[Product]) -> Iterator[_Caption]:
    runs: dict[str, list[list[Product]]] = {}
    for product in sorted(products, key=lambda product: product.box):
        if product.product_id is not None:
            own = runs.setdefault(product.product_id, [])
            run = next((run for run in own if any(_adjoins(other.box, product.box) for other in run[-8:])), None)
            if run is None:
                own.append([product])
            else:
                run.append(product)
    for product_id, own in runs.items():
        for run in own:
            lefts, tops, rights, bottoms = zip(*(product.box for product in run), strict=True)
            text = product_id if len(run) == 1 else f"{len(run)} x {product_id}"
            yield _Caption(text, (min(lefts), min(tops), max(rights), max(bottoms)), _colour(run[0]))


def _adjoins(first: Box, second: Box) -> bool:
    """Side by side, or stacked with no rail between."""
    across = max(first[0], second[0]) - min(first[2], second[2])
    down = max(first[1], second[1]) - min(first[3], second[3])
    return across < 0.4 * (second[2] - second[0]) and down < 0.05 * (second[3] - second[1])


def _write(picture: Pixels, caption: _Caption, font: cv2.FontFace, largest: int) -> None:
    """Along the foot of the box, wrapped and shrunk to its width."""
    left, top, right, bottom = caption.box
    text = "".join(character if character.isprintable() else "?" for character in caption.text)

    def width_of(words: str, size: int) -> int:
        return cv2.getTextSize((0, 0), words, (0, 0), font, size, 500)[2] + size // 2

    for size in (largest, round(largest * 0.8), round(largest * 0.65)):
        lines: list[str] = []
        for word in text.split():
            if lines and width_of(f"{lines[-1]} {word}", size) <= right - left:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        if max(width_of(line, size) for line in lines) <= right - left and len(lines) * size * 3 <= bottom - top:
            break
    pitch = round(size * 1.25)
    for number, line in enumerate(reversed(lines)):
        foot = bottom - number * pitch
        cv2.rectangle(picture, (left, foot - pitch), (left + width_of(line, size), foot), caption.colour, -1)
        cv2.putText(picture, line, (left + size // 4, foot - size // 4 - 1), _INK, font, size, 500)
