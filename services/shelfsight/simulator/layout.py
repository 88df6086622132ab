"""What stands where on a shelf, apart from how it is drawn. Centimetres, from the top left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from shelfsight.simulator.products import Product
from shelfsight.simulator.repack import laid_flat, spine_out

SHELF_DEPTH_CM = 45


@dataclass(frozen=True)
class Lane:
    """One facing's width of shelf. `stacks` counts the packs in each pile, front first; none is a gap.

    `cap` is a spare pack lying on top, and `tray` the share of the product's height that a display tray hides.
    With a `seed`, the packs keep their creases and their exact places from one picture to the next.
    """

    product: Product
    left: float
    width: float
    stacks: tuple[int, ...]
    setback: float = 0
    turn: float = 0
    roll: float = 0
    cap: Product | None = None
    tray: float = 0
    seed: int | None = None

    @property
    def height(self) -> float:
        return self.product.shape.height * max(self.stacks, default=1) + (self.cap.shape.height if self.cap else 0)


@dataclass(frozen=True)
class Row:
    top: float
    floor: float
    lanes: tuple[Lane, ...]


@dataclass(frozen=True)
class Layout:
    """The shelving spans `left` to `right`; anything beyond it, up to `width` and `height`, is the shop."""

    width: float
    height: float
    left: float
    right: float
    rail: float
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Stocking:
    """How a shop fills its shelves. `mess` runs from 0, just faced up, to 1, after a busy day."""

    longest_run: int = 5
    spacing: float = 0.04
    sold_out: float = 0.06
    mess: float = 0.3
    headroom: float = 0.2
    rail: float = 4
    trays: float = 0


def lay_out(
    families: Sequence[Sequence[Product]],
    width: float,
    height: float,
    stocking: Stocking,
    rng: Random,
    bounds: tuple[float, float, float, float] | None = None,
) -> Layout:
    """Fill rows from top to bottom of `bounds`, with each family's members side by side."""
    left, top, right, bottom = bounds or (0, 0, width, height)
    rows = []
    while top < bottom:
        leader = rng.choice(families)[0].shape
        target = leader.height * (rng.randint(1, max(2, min(6, int(34 / leader.height)))) if leader.stacks else 1)
        fitting = [family for family in families if _fits(family[0], target)]
        lanes = _fill_row(fitting, left, right, target, stocking, rng)
        tallest = max(lane.height for lane in lanes)
        floor = top + max(tallest, target) * (1.03 + stocking.headroom * rng.uniform(0.5, 1.5))
        rows.append(Row(top, floor, tuple(lanes)))
        top = floor + stocking.rail
    return Layout(width, height, left, right, stocking.rail, tuple(rows))


def _fits(product: Product, target: float) -> bool:
    return product.shape.height <= target * 1.2 and (product.shape.stacks or product.shape.height >= target * 0.55)


def _fill_row(
    families: Sequence[Sequence[Product]], left: float, right: float, target: float, stocking: Stocking, rng: Random
) -> list[Lane]:
    lanes: list[Lane] = []
    if rng.random() < stocking.sold_out * 2:
        missing = rng.choice(families)[0]
        lanes.append(Lane(missing, left, missing.shape.width * rng.uniform(1, 2), ()))
        left += lanes[0].width
    while True:
        family = rng.choice(families)
        for product in rng.sample(list(family), rng.randint(1, len(family))):
            for lane in _run_of(product, target, stocking, rng):
                if lanes and left + lane.width > right:
                    spare = right - left
                    return [*lanes, Lane(product, left, spare, ())] if spare > lanes[-1].width * 0.7 else lanes
                lanes.append(replace(lane, left=left + lane.left))
                left += lane.width
            left += rng.uniform(0, 0.25) * stocking.mess * product.shape.width


def _run_of(product: Product, target: float, stocking: Stocking, rng: Random) -> Iterator[Lane]:
    """One product's facings. Each lane's `left` is only how far it has slipped from its place."""
    shape = product.shape
    pitch = shape.width * (1 + stocking.spacing * rng.uniform(0.3, 1.7) - shape.softness * rng.uniform(0.08, 0.24))
    pile = max(1, int(target / shape.height * rng.uniform(0.75, 1.15))) if shape.stacks else 1
    sold_out = rng.random() < stocking.sold_out / 2
    upright_box = shape.kind == "box" and pile == 1
    cap = laid_flat(product) if upright_box and rng.random() < 0.3 else None
    tray = rng.uniform(0.12, 0.35) if pile == 1 and rng.random() < stocking.trays else 0
    for _ in range(rng.randint(1, stocking.longest_run)):
        if sold_out or rng.random() < stocking.sold_out / 2:
            yield Lane(product, 0, pitch, ())
        else:
            lane = stocked_lane(product, pitch, pile, stocking.mess, rng)
            yield replace(lane, cap=cap if rng.random() < 0.85 else None, tray=tray)
    if upright_box and rng.random() < 0.25:
        yield Lane(spine_out(product), 0, shape.depth * 1.03, (1,))


def stocked_lane(product: Product, pitch: float, pile: int, mess: float, rng: Random) -> Lane:
    shape = product.shape
    picked_over = rng.random() < mess * 0.35
    front = rng.randint(1, pile) if rng.random() < mess * 0.5 else pile
    turn = rng.gauss(0, mess * (0.6 if shape.width == shape.depth else 0.1))
    if rng.random() < mess * 0.06:
        turn = rng.uniform(-3.1, 3.1) if shape.width == shape.depth else rng.uniform(-0.8, 0.8)
    return Lane(
        product,
        rng.gauss(0, mess * 0.025) * pitch,
        pitch,
        (front, *[pile] * rng.choice((0, 1, 2, 2))),
        setback=rng.uniform(4, 26) if picked_over else rng.uniform(0, 2.5) * mess,
        turn=turn,
        roll=rng.gauss(0, mess * (0.012 + shape.softness * (0.04 if shape.stacks else 0.14))),
    )
