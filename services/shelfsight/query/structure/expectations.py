"""Brings a shelf's history, its planogram and the catalogue together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shelfsight.core.updates import copied
from shelfsight.query.structure.comparison import compare
from shelfsight.query.structure.intruders import resembles
from shelfsight.query.structure.layouts import positions_of, survey
from shelfsight.query.structure.learning import expect
from shelfsight.query.structure.sight import Sight
from shelfsight.v1.layout_pb2 import STANDING_MISSING, STANDING_WRONG, Layout, Planogram
from shelfsight.v1.review_pb2 import Spot

_MOST_OFF_PLAN_SHARE = 0.4


@dataclass(frozen=True)
class Survey:
    """`layout` is by the planogram. Without one, it is `by_history`."""

    spots: list[Spot]
    by_history: Layout
    layout: Layout

    @property
    def is_off_plan(self) -> bool:
        """The shelf follows some other plan, so only its own history can say what is short or astray."""
        judged = [one.standing for one in positions_of(self.layout) if one.planned and not one.hidden]
        wrong = judged.count(STANDING_WRONG) + judged.count(STANDING_MISSING)
        return bool(self.layout.planogram_version) and (not judged or wrong > _MOST_OFF_PLAN_SHARE * len(judged))


@dataclass(frozen=True)
class Expectations:
    """`counts_as` gives the product that an id stands for now, or nothing if it is delisted."""

    planogram: Planogram
    counts_as: Callable[[str], str] = str
    has_pack_shot: Callable[[str], bool] = bool

    def survey(self, spots: Sequence[Spot], sight: Sight) -> Survey:
        current = [copied(spot) for spot in spots]
        for spot in current:
            spot.position.expected_product_id = self.counts_as(spot.position.expected_product_id)
        current, layout = survey(current, sight, has_planogram=bool(self.planogram.rows))
        if not self.planogram.rows:
            return Survey(current, layout, layout)
        compared = compare(layout, self.planogram, sight)
        self._reconcile(current, compared, sight.at_ms)
        return Survey(current, layout, compared)

    def _reconcile(self, spots: Sequence[Spot], compared: Layout, at_ms: int) -> None:
        """A pack that may be the planned product is no intruder. Any pack may be one that has never been pictured."""
        by_id, met = {spot.position.id: spot for spot in spots}, {spot.position.product_id for spot in spots}
        for position in (one for one in positions_of(compared) if one.planned and one.track_id and not one.hidden):
            planned, spot = position.expected_product_id, by_id[position.id]
            if planned != spot.position.expected_product_id:
                is_unpictured = planned not in met and not self.has_pack_shot(planned)
                if is_unpictured:
                    position.shortfalls[planned] = 0
                if position.product_id == planned or resembles(position, planned):
                    position.intruder_id = ""
                    expect(spot, position.product_id if is_unpictured else planned, at_ms)
