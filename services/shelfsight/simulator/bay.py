"""One camera's stretch of shelving, as shoppers and staff change it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random

from shelfsight.simulator.layout import Lane, Layout, Stocking, lay_out, stocked_lane
from shelfsight.simulator.products import Product
from shelfsight.simulator.truth import SlotTruth

_STOCKING = Stocking(longest_run=3, spacing=0.07, sold_out=0, mess=0.25, headroom=0.18)
_FULL = 6
_SETBACK_FOR_EACH_SALE_CM = 2


@dataclass(eq=False)
class Slot:
    """A lane and its stock. `stray` is a pack that a shopper has left in front."""

    product: Product
    left: float
    width: float
    stock: int = _FULL
    stray: Product | None = None
    lane: Lane | None = None


class Bay:
    def __init__(self, families: Sequence[Sequence[Product]], width_cm: float, height_cm: float, rng: Random) -> None:
        self._rng = rng
        self._families = families
        margin = 0.035 * width_cm
        laid = lay_out(families, width_cm, height_cm, _STOCKING, rng, (margin, margin, width_cm - margin, height_cm))
        self._frame = replace(laid, rows=tuple(row for row in laid.rows if row.floor < height_cm) or laid.rows[:1])
        planned = {product for family in families for product in family}
        self.rows = [
            [Slot(lane.product, lane.left, lane.width) for lane in row.lanes if lane.stacks and lane.product in planned]
            for row in self._frame.rows
        ]
        for slot in self.slots:
            self._face(slot)

    @property
    def slots(self) -> list[Slot]:
        return [slot for row in self.rows for slot in row]

    def layout(self) -> Layout:
        rows = (
            replace(row, lanes=tuple(slot.lane for slot in slots if slot.lane))
            for row, slots in zip(self._frame.rows, self.rows, strict=True)
        )
        return replace(self._frame, rows=tuple(rows))

    def truth(self, px_per_cm: float, shift: tuple[float, float] = (0, 0)) -> tuple[SlotTruth, ...]:
        truths = []
        for number, (row, slots) in enumerate(zip(self._frame.rows, self.rows, strict=True)):
            for slot in slots:
                left, top = slot.left * px_per_cm + shift[0], (row.floor - slot.product.shape.height) * px_per_cm
                box = left, top + shift[1], left + slot.width * px_per_cm, row.floor * px_per_cm + shift[1]
                showing = slot.stray or (slot.product if slot.stock else None)
                truths.append(SlotTruth(number, box, slot.product.product_id, showing.product_id if showing else ""))
        return tuple(truths)

    def sell(self, slot: Slot) -> None:
        if slot.stray or slot.stock:
            slot.stock -= not slot.stray
            slot.stray = None
            self._face(slot)

    def restock(self, slot: Slot) -> None:
        slot.stock, slot.stray = _FULL, None
        self._face(slot)

    def turn(self, slot: Slot) -> None:
        """A shopper reads the pack and puts it back anyhow."""
        self._face(slot, turn=self._rng.uniform(-0.8, 0.8))

    def misplace(self, slot: Slot) -> None:
        shape = slot.product.shape
        fitting = [
            product
            for family in self._families
            for product in family
            if product is not slot.product
            if 0.7 * slot.width < product.shape.width < 1.05 * slot.width
            and 0.7 < product.shape.height / shape.height < 1.02
        ]
        if fitting:
            slot.stray = self._rng.choice(fitting)
            self._face(slot)

    def change_flavour(self, run: Sequence[Slot], product: Product | None = None) -> None:
        """The run is given to a look-alike."""
        old = run[0].product
        family = next((family for family in self._families if old in family), self._families[0])
        siblings = [other for other in family if other is not old and other.shape == old.shape]
        product = product or (self._rng.choice(siblings) if siblings else old)
        for slot in run:
            slot.product = product
            self.restock(slot)

    def rearrange(self, row: list[Slot]) -> None:
        """The row's runs are put in a new order."""
        runs, left = runs_of(row), row[0].left
        self._rng.shuffle(runs)
        row[:] = [slot for run in runs for slot in run]
        for slot in row:
            slot.left, left = left, left + slot.width
            self.restock(slot)

    def _face(self, slot: Slot, turn: float = 0) -> None:
        """Whatever is now at the front stands a little differently."""
        lane = stocked_lane(slot.stray or slot.product, slot.width, 1, _STOCKING.mess, self._rng)
        slot.lane = replace(
            lane,
            left=slot.left + lane.left,
            stacks=(1,) * (1 if slot.stray else min(slot.stock, 2)),
            setback=0 if slot.stray else (_FULL - slot.stock) * _SETBACK_FOR_EACH_SALE_CM,
            turn=turn or lane.turn,
            seed=self._rng.getrandbits(32),
        )


def runs_of(row: Sequence[Slot]) -> list[list[Slot]]:
    return [list(run) for _, run in groupby(row, key=lambda slot: slot.product)]
