"""The solid forms of packs: a rounded cross-section, swept down a profile."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import TypeAlias

Profile: TypeAlias = tuple[tuple[float, float], ...]
"""(distance from the top, share of the full size) knots, both from 0 to 1."""

_STRAIGHT: Profile = ((0, 1), (1, 1))
_ROUND, _BOXY = 2, 24


@dataclass(frozen=True)
class Shape:
    """One pack's form. Lengths are centimetres; `label` and `lid` are shares of the height."""

    kind: str
    width: float
    height: float
    depth: float
    squareness: float = _BOXY
    girth: Profile = _STRAIGHT
    thickness: Profile = _STRAIGHT
    label: tuple[float, float] = (0, 1)
    lid: float = 0
    gloss: float = 0.1
    softness: float = 0
    stacks: bool = False

    def resized(self, wider: float, taller: float) -> "Shape":
        return replace(self, width=self.width * wider, depth=self.depth * wider, height=self.height * taller)


def _box(rng: Random) -> Shape:
    height = rng.uniform(12, 30)
    return Shape("box", height * rng.uniform(0.45, 1.25), height, rng.uniform(4, 9), stacks=height < 16)


def _flat_box(rng: Random) -> Shape:
    height = rng.uniform(3, 9)
    return Shape("flat box", height * rng.uniform(1.2, 4), height, rng.uniform(5, 14), stacks=True)


def _small_box(rng: Random) -> Shape:
    width = rng.uniform(4.5, 8)
    return Shape("small box", width, width * rng.uniform(1.3, 2.8), rng.uniform(2, 4), gloss=0.3)


def _carton(rng: Random) -> Shape:
    width, roof = rng.uniform(6.5, 10), rng.uniform(0.14, 0.26)
    gable: Profile = ((0, 0.03), (0.05, 0.04), (roof, 1), (1, 1))
    return Shape("carton", width, width * rng.uniform(1.8, 3.5), 7, thickness=gable, lid=roof)


def _brick(rng: Random) -> Shape:
    width = rng.uniform(6, 10)
    return Shape("brick", width, width * rng.uniform(1.7, 3.2), 6, squareness=12)


def _can(rng: Random) -> Shape:
    width = rng.uniform(5.5, 10)
    height = width * rng.choice((rng.uniform(0.5, 1.5), rng.uniform(1.4, 2.8)))
    girth: Profile = ((0, rng.uniform(0.8, 1)), (0.08, 1), (0.95, 1), (1, 0.92))
    return Shape("can", width, height, width, _ROUND, girth, lid=0.04, gloss=0.6, stacks=height < 14)


def _bottle(rng: Random) -> Shape:
    width, neck = rng.uniform(5.5, 10), rng.uniform(0.28, 0.58)
    collar = rng.choice((0.1, 0.1, rng.uniform(0.15, 0.3)))
    shoulder = collar + rng.uniform(0.07, 0.28)
    girth: Profile = (
        *((0, neck), (0.07, neck), (0.08, neck * 0.9), (collar, neck)),
        *(((collar + shoulder) / 2, rng.uniform(0.7, 0.88)), (shoulder, 1)),
        *((0.68, rng.choice((1, 1, 0.86))), (0.82, 1), (0.97, 1), (1, 0.88)),
    )
    label = rng.choice(((shoulder, rng.uniform(0.72, 0.95)), (shoulder + 0.1, 0.93), (0.1, 0.98)))
    depth = width * rng.choice((1, 1, 0.6))
    height = width * rng.uniform(2.3, 4.2)
    return Shape("bottle", width, height, depth, _ROUND, girth, label=label, lid=0.075, gloss=0.7)


def _jug(rng: Random) -> Shape:
    width, neck, shoulder = rng.uniform(9, 16), rng.uniform(0.25, 0.38), rng.uniform(0.25, 0.45)
    girth: Profile = ((0, neck), (0.1, neck), (shoulder * 0.7, 0.8), (shoulder, 1), (0.96, 1), (1, 0.9))
    label = (rng.uniform(0.42, 0.55), rng.uniform(0.82, 0.95))
    return Shape("jug", width, width * rng.uniform(1.7, 2.7), 9, 3.5, girth, label=label, lid=0.07, gloss=0.35)


def _jar(rng: Random) -> Shape:
    width, mouth, lid = rng.uniform(6, 10), rng.uniform(0.7, 0.98), rng.uniform(0.09, 0.22)
    girth: Profile = ((0, mouth), (lid, mouth), (lid + 0.02, mouth * 0.93), (lid + 0.13, 1), (0.94, 1), (1, 0.88))
    label = (lid + rng.uniform(0.1, 0.22), rng.uniform(0.8, 0.96))
    height = width * rng.uniform(1, 2)
    return Shape("jar", width, height, width, _ROUND, girth, label=label, lid=lid, gloss=0.7, stacks=height < 12)


def _tapered(rng: Random, lid: float) -> Profile:
    under_rim = rng.uniform(0.88, 0.96)
    return (0, 0.98), (lid, 1), (lid + 0.02, under_rim), (0.95, under_rim * rng.uniform(0.78, 0.97)), (1, 0.72)


def _tub(rng: Random) -> Shape:
    width, lid = rng.uniform(9, 17), rng.uniform(0.06, 0.24)
    squareness = rng.choice((_ROUND, 4, 6))
    depth = width if squareness == _ROUND else width * 0.7
    height = width * rng.uniform(0.28, 0.7)
    label = (lid + 0.02, rng.uniform(0.85, 1))
    return Shape("tub", width, height, depth, squareness, _tapered(rng, lid), label=label, lid=lid, stacks=True)


def _cup(rng: Random) -> Shape:
    width, lid = rng.uniform(6, 12), rng.uniform(0.03, 0.13)
    height, label = width * rng.uniform(0.8, 1.4), (lid + rng.uniform(0.02, 0.15), rng.uniform(0.8, 1))
    return Shape("cup", width, height, width, _ROUND, _tapered(rng, lid), label=label, lid=lid, stacks=True)


def _multipack(rng: Random) -> Shape:
    """Two or three cups joined at the rim, and sold as one."""
    width, lid = rng.uniform(12, 19), rng.uniform(0.04, 0.1)
    girth: Profile = ((0, 1), (lid, 1), (lid + 0.02, 0.96), (1, rng.uniform(0.85, 0.94)))
    return Shape("multipack", width, width * rng.uniform(0.35, 0.7), 8, 6, girth, lid=lid, stacks=True)


def _shrink_pack(rng: Random) -> Shape:
    """Bottles or cans under printed film, and sold as one."""
    height = rng.uniform(8, 26)
    label = (rng.uniform(0.15, 0.35), rng.uniform(0.8, 0.97))
    width = height * rng.uniform(0.7, 1.2) + rng.uniform(0, 8)
    return Shape("shrink pack", width, height, 8, 6, label=label, lid=0.07, gloss=0.7, softness=0.2, stacks=height < 14)


def _bag(rng: Random) -> Shape:
    width, waist = rng.uniform(10, 26), rng.uniform(0.82, 0.98)
    girth: Profile = ((0, rng.uniform(0.7, 1)), (0.07, 0.97), (0.35, waist), (0.7, waist), (0.93, 1), (1, 0.9))
    pillow: Profile = ((0, 0.02), (0.07, 0.05), (0.25, 0.7), (0.6, 1), (0.88, 0.7), (1, 0.1))
    height, softness = width * rng.uniform(1, 1.7), rng.uniform(0.4, 1.2)
    return Shape("bag", width, height, width * 0.35, 2.4, girth, pillow, gloss=0.8, softness=softness)


def _wrapper(rng: Random) -> Shape:
    """A soft pack lying on its side, such as biscuits, butter or pasta."""
    height = rng.uniform(4, 10)
    girth: Profile = ((0, 0.92), (0.2, 1), (0.8, 1), (1, 0.93))
    bulge: Profile = ((0, 0.7), (0.3, 1), (0.7, 1), (1, 0.7))
    width = height * rng.uniform(1.4, 3.2)
    return Shape("wrapper", width, height, 7, 5, girth, bulge, gloss=0.6, softness=0.5, stacks=True)


def _card(rng: Random) -> Shape:
    """A blister card or sachet, which hangs from a peg."""
    width = rng.uniform(7, 15)
    return Shape("card", width, width * rng.uniform(1.1, 2.2), 1.5, gloss=0.5, softness=rng.uniform(0, 0.4))


SHAPES: dict[str, Callable[[Random], Shape]] = {
    "box": _box,
    "flat box": _flat_box,
    "small box": _small_box,
    "carton": _carton,
    "brick": _brick,
    "can": _can,
    "bottle": _bottle,
    "jug": _jug,
    "jar": _jar,
    "tub": _tub,
    "cup": _cup,
    "multipack": _multipack,
    "shrink pack": _shrink_pack,
    "bag": _bag,
    "wrapper": _wrapper,
    "card": _card,
}
