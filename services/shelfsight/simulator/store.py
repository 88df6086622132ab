"""A store over days and weeks, as its cameras see it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import cycle
from random import Random

from shelfsight.simulator.bay import Bay, runs_of
from shelfsight.simulator.fixtures import Fixture
from shelfsight.simulator.materials import Materials
from shelfsight.simulator.obstructions import OBSTRUCTIONS
from shelfsight.simulator.products import Product, invent_family
from shelfsight.simulator.shelf import Shot, render_shelf
from shelfsight.simulator.truth import RenderedShelf, SlotTruth

FRAMES_A_DAY = 24
"""Half-hourly, from 09:00. One more is taken after the lights go out."""
_FIRST_MORNING = datetime(2026, 3, 2, 9, tzinfo=UTC)
_KINDS = ("box", "bottle", "carton", "brick", "box", "jug", "bag")
_LIGHTS_OUT_GAIN = 0.06


@dataclass(frozen=True)
class Trade:
    """How often things happen in a day: to each facing, and then to each camera."""

    sales: float = 1
    turns: float = 0.05
    strays: float = 0.05
    flavour_changes: float = 0.045
    rearranged_rows: float = 0.15
    new_products: float = 0.08
    nudges: float = 0.25
    passers_by: float = 2


@dataclass(frozen=True)
class StorePlan:
    seed: int
    days: float = 14
    cameras: int = 1
    size: tuple[int, int] = (800, 600)
    width_cm: float = 250
    families: int = 48
    harshness: float = 1.2
    trade: Trade = Trade()


@dataclass(frozen=True)
class Snapshot:
    """With the lights out, the shelf's truth is what would have been seen."""

    camera: str
    at: datetime
    shelf: RenderedShelf
    slots: tuple[SlotTruth, ...]
    lit: bool = True


class SimulatedStore:
    """`products` is the range that it opens with. Those that come later have no pack shot."""

    def __init__(self, plan: StorePlan) -> None:
        self.plan = plan
        self._materials = Materials()
        rng = Random(plan.seed)
        ranges = [
            invent_family(rng, self._materials, kind=kind, flavours=4, second_size=number % 6 == 5, detail_px=200)
            for number, kind in zip(range(plan.families), cycle(_KINDS))
        ]
        self._families = [family[:3] + family[4:] for family in ranges]
        self._unreleased = {product: family[3] for family in ranges for product in family[:3]}
        self.products: list[Product] = [product for family in self._families for product in family]

    def snapshots(self) -> Iterator[Snapshot]:
        for number in range(1, self.plan.cameras + 1):
            yield from self._watch(f"cam{number:02}", Random(f"{self.plan.seed} {number}"))

    def _watch(self, camera: str, rng: Random) -> Iterator[Snapshot]:
        plan, (width, height) = self.plan, self.plan.size
        bay = Bay(self._families, plan.width_cm, plan.width_cm * height / width, rng)
        fixture = replace(Fixture.random(rng), guard="none", offers=0, uprights=0, gloom=rng.uniform(0.4, 0.7))
        shot, fittings = Shot(width, height, fixture=fixture, harshness=plan.harshness), rng.getrandbits(32)
        for step in range(round(plan.days * FRAMES_A_DAY)):
            day, half_hours = divmod(step, FRAMES_A_DAY)
            if step:
                self._trade(bay, rng, morning=not half_hours)
                shot = self._jostled(shot, rng)
            shelf = render_shelf(bay.layout(), shot, Random(fittings), self._materials, Random(rng.getrandbits(32)))
            at = _FIRST_MORNING + timedelta(days=day, minutes=30 * half_hours)
            slots = bay.truth(width / plan.width_cm, (-shot.pan[0] * width, -shot.pan[1] * height))
            yield Snapshot(camera, at, shelf, slots)
            if half_hours == FRAMES_A_DAY - 1:
                dark = replace(shelf, pixels=(shelf.pixels * _LIGHTS_OUT_GAIN).astype(shelf.pixels.dtype))
                yield Snapshot(camera, at + timedelta(minutes=30), dark, slots, lit=False)

    def _trade(self, bay: Bay, rng: Random, *, morning: bool) -> None:
        trade = self.plan.trade
        for slot in bay.slots:
            if morning and (slot.stray or slot.stock < 3) and rng.random() < 0.5:
                bay.restock(slot)
            for rate, act in ((trade.sales, bay.sell), (trade.turns, bay.turn), (trade.strays, bay.misplace)):
                if _happens(rate, rng):
                    act(slot)
        runs = [run for row in bay.rows for run in runs_of(row)]
        for run in runs:
            if _happens(trade.flavour_changes, rng):
                bay.change_flavour(run)
        if _happens(trade.new_products, rng):
            run = rng.choice(runs)
            bay.change_flavour(run, self._unreleased.get(run[0].product))
        if _happens(trade.rearranged_rows, rng):
            bay.rearrange(rng.choice([row for row in bay.rows if row]))

    def _jostled(self, shot: Shot, rng: Random) -> Shot:
        if _happens(self.plan.trade.nudges, rng):
            shot = replace(shot, pan=(rng.uniform(-0.02, 0.02), rng.uniform(-0.02, 0.02)), roll=rng.gauss(0, 0.006))
        passing = _happens(self.plan.trade.passers_by, rng)
        return replace(shot, obstructions=(rng.choice(["person", *OBSTRUCTIONS]),) if passing else ())


def _happens(times_a_day: float, rng: Random) -> bool:
    return rng.random() < times_a_day / FRAMES_A_DAY
