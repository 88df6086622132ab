"""Takes a shelf's review through one frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.geometry import ious, pair_up, warped
from shelfsight.core.messages import facing_boxes, to_boxes
from shelfsight.core.times import to_ms
from shelfsight.core.updates import copied
from shelfsight.query.findings import cameras
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.placement import check_misplaced, check_planogram, check_unknown
from shelfsight.query.findings.shortages import check_shortages
from shelfsight.query.findings.wording import NameOf
from shelfsight.query.structure.comparison import compare
from shelfsight.query.structure.intruders import resembles
from shelfsight.query.structure.layouts import positions_of, survey, unseen
from shelfsight.query.structure.learning import expect
from shelfsight.query.structure.sight import Sight
from shelfsight.query.structure.spots import boxes_of
from shelfsight.v1 import findings_pb2, layout_pb2
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.layout_pb2 import Layout, Planogram
from shelfsight.v1.review_pb2 import Review, Spot
from shelfsight.v1.shelf_pb2 import QUALITY_OK, ShelfState

_SHORTAGES = (findings_pb2.FINDING_KIND_OUT_OF_STOCK, findings_pb2.FINDING_KIND_LOW_STOCK)
_PLACEMENTS = (
    findings_pb2.FINDING_KIND_MISPLACED,
    findings_pb2.FINDING_KIND_PLANOGRAM_MISMATCH,
    findings_pb2.FINDING_KIND_UNKNOWN_PRODUCT,
)
_MOST_OFF_PLAN_SHARE = 0.4
"""Beyond it, the shelf follows some other plan, and only its own history can say what is short or astray."""


@dataclass(frozen=True)
class Inspection:
    """One frame of one shelf. `counts_as` gives the product that an id stands for now, or nothing if it is delisted."""

    frame: Frame
    state: ShelfState
    planogram: Planogram
    name_of: NameOf = str
    counts_as: Callable[[str], str] = str
    has_pack_shot: Callable[[str], bool] = bool

    @property
    def region(self) -> int:
        return [region.shelf for region in self.frame.regions].index(self.state.shelf)

    def carry_out(self, docket: Docket) -> None:
        review, frame = docket.review, self.frame
        if review.camera != self.state.camera or self.region:
            docket.supersede(*cameras.CAMERA_KINDS)
        same_camera = review.camera == self.state.camera
        review.shelf, review.camera, review.leads_camera = self.state.shelf, self.state.camera, not self.region
        review.frame_id, review.quality, review.width, review.height = (
            frame.id,
            frame.quality,
            frame.width,
            frame.height,
        )
        review.captured_at.CopyFrom(frame.captured_at)
        review.ClearField("restocked_after_s")
        if not same_camera:
            review.ClearField("placement")
        if review.leads_camera:
            cameras.check_picture(docket, frame)
        if frame.quality == QUALITY_OK:
            self._check_shelf(docket)
        else:
            review.layout.CopyFrom(unseen(review.layout))

    def in_the_past(self, review: Review) -> Layout:
        """For a late frame. What was learnt since names its gaps, but does not judge its packs."""
        if self.frame.quality != QUALITY_OK:
            return unseen(review.layout)
        sight, region = self._sight(), self.frame.regions[self.region]
        same_ground = (review.placement.view_id, review.region) == (self.frame.placement.view_id, region)
        spots = review.spots if same_ground else []
        bare = sight.shows_bare(sight.in_photo(boxes_of(spots)))
        known = [
            spot for spot, is_bare in zip(spots, bare, strict=True) if is_bare or spot.expected_since_ms <= sight.at_ms
        ]
        return self._layouts(known, sight)[2]

    def pin_again(self, review: Review) -> None:
        """A rebuild has run the review's own frame again, which now has other view pixels and other track ids."""
        to_photo = np.linalg.inv(np.reshape(review.placement.to_view, (3, 3)))
        boxes = warped(warped(boxes_of(review.spots), to_photo), self.frame.placement.to_view)
        overlaps = ious(to_boxes(spot.position.box for spot in review.spots), facing_boxes(self.frame))
        tracks = {spot: self.frame.facings[facing].track_id for spot, facing in pair_up(overlaps, 0.5)}
        for number, spot in enumerate(review.spots):
            spot.box[:] = boxes[number].tolist()
            if spot.position.track_id:
                was_teacher, spot.position.track_id = spot.track_id == spot.position.track_id, tracks.get(number, "")
                spot.track_id = spot.position.track_id if was_teacher else ""
        review.placement.CopyFrom(self.frame.placement)
        review.region.CopyFrom(self.frame.regions[self.region])

    def _check_shelf(self, docket: Docket) -> None:
        review, sight = docket.review, self._sight()
        self._start_afresh_if_due(docket)
        cameras.check_return(docket, {pack.product_id for pack in sight.packs})
        for kind in _SHORTAGES:
            for product_id in docket.concerns(kind):
                if self.counts_as(product_id) != product_id:
                    docket.settle(kind, product_id, findings_pb2.RESOLUTION_SUPERSEDED)
        spots, by_history, layout = self._layouts(review.spots, sight)
        trusted = by_history if _is_off_plan(layout) else layout
        check_shortages(docket, trusted, self.name_of)
        check_misplaced(docket, trusted, self.name_of)
        check_planogram(docket, layout, self.name_of)
        check_unknown(docket, layout)
        del review.spots[:]
        review.spots.extend(spots)
        review.layout.CopyFrom(layout)

    def _start_afresh_if_due(self, docket: Docket) -> None:
        review, region = docket.review, self.frame.regions[self.region]
        has_moved = review.placement.view_id != self.frame.placement.view_id
        if to_ms(review.region.rearranged_at) != to_ms(region.rearranged_at):
            docket.supersede(*_SHORTAGES, *_PLACEMENTS, findings_pb2.FINDING_KIND_CAMERA_MOVED)
            review.reset_ms = docket.at_ms
            del review.spots[:]
        elif has_moved or review.region.polygon != region.polygon:
            if has_moved and review.placement.view_id and review.leads_camera:
                cameras.report_move(docket, {spot.position.product_id for spot in review.spots} - {""})
            docket.supersede(*_PLACEMENTS, *(() if has_moved else _SHORTAGES))
            del review.spots[:]
        review.placement.CopyFrom(self.frame.placement)
        review.region.CopyFrom(region)

    def _sight(self) -> Sight:
        return Sight.of(self.frame, self.region, {place.track_id for place in self.state.places if place.label_id})

    def _layouts(self, spots: Sequence[Spot], sight: Sight) -> tuple[list[Spot], Layout, Layout]:
        """The spots after this sight, the layout by their history, and the layout by the planogram if there is one."""
        current = [copied(spot) for spot in spots]
        for spot in current:
            spot.position.expected_product_id = self.counts_as(spot.position.expected_product_id)
        current, layout = survey(current, sight, has_planogram=bool(self.planogram.rows))
        layout.shelf = self.state.shelf
        if not self.planogram.rows:
            return current, layout, layout
        compared = compare(layout, self.planogram, sight)
        self._reconcile(current, compared, sight.at_ms)
        return current, layout, compared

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


def _is_off_plan(layout: Layout) -> bool:
    judged = [position.standing for position in positions_of(layout) if position.planned and not position.hidden]
    wrong = judged.count(layout_pb2.STANDING_WRONG) + judged.count(layout_pb2.STANDING_MISSING)
    return bool(layout.planogram_version) and (not judged or wrong > _MOST_OFF_PLAN_SHARE * len(judged))
