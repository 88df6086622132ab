"""Takes a shelf's review through one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shelfsight.core.geometry import pair_boxes, warped
from shelfsight.core.messages import facing_boxes, to_boxes
from shelfsight.core.times import to_ms
from shelfsight.query.findings import cameras
from shelfsight.query.findings.docket import Docket
from shelfsight.query.findings.shortages import check_shortages
from shelfsight.query.findings.strays import check_misplaced
from shelfsight.query.findings.summaries import check_planogram, check_unknown
from shelfsight.query.findings.wording import NameOf
from shelfsight.query.structure.expectations import Expectations, Survey
from shelfsight.query.structure.layouts import unseen
from shelfsight.query.structure.sight import Sight
from shelfsight.query.structure.spots import boxes_of
from shelfsight.v1 import findings_pb2
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.layout_pb2 import Layout
from shelfsight.v1.review_pb2 import Review, Spot
from shelfsight.v1.shelf_pb2 import QUALITY_FROZEN, QUALITY_OK, ShelfState

_SHORTAGES = (findings_pb2.FINDING_KIND_OUT_OF_STOCK, findings_pb2.FINDING_KIND_LOW_STOCK)
_PLACEMENTS = (
    findings_pb2.FINDING_KIND_MISPLACED,
    findings_pb2.FINDING_KIND_PLANOGRAM_MISMATCH,
    findings_pb2.FINDING_KIND_UNKNOWN_PRODUCT,
)


@dataclass(frozen=True)
class Inspection:
    """One frame of one shelf."""

    frame: Frame
    state: ShelfState
    expectations: Expectations
    name_of: NameOf = str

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
        review.retired = False
        if not same_camera:
            review.ClearField("placement")
        if review.leads_camera:
            cameras.check_picture(docket, frame)
        if frame.quality == QUALITY_OK:
            self._check_shelf(docket)
        elif frame.quality != QUALITY_FROZEN:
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
        return self._survey(known, sight).layout

    def pin_again(self, review: Review) -> None:
        """A rebuild has run the review's own frame again, which now has other view pixels and other track ids."""
        to_photo = np.linalg.inv(np.reshape(review.placement.to_view, (3, 3)))
        boxes = warped(warped(boxes_of(review.spots), to_photo), self.frame.placement.to_view)
        pairs = pair_boxes(to_boxes(spot.position.box for spot in review.spots), facing_boxes(self.frame), 0.5)
        tracks = {spot: self.frame.facings[facing].track_id for spot, facing in pairs.items()}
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
                if self.expectations.counts_as(product_id) != product_id:
                    docket.settle(kind, product_id, findings_pb2.RESOLUTION_SUPERSEDED)
        survey = self._survey(review.spots, sight)
        trusted = survey.by_history if survey.is_off_plan else survey.layout
        # A camera that has been knocked aside is not looking at the planogram's shelf.
        layout = trusted if cameras.has_moved(docket) else survey.layout
        check_shortages(docket, trusted, self.name_of)
        check_misplaced(docket, trusted, self.name_of)
        check_planogram(docket, layout, self.name_of)
        check_unknown(docket, layout)
        del review.spots[:]
        review.spots.extend(survey.spots)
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
        return Sight.of(
            self.frame, self.region, {one.track_id: one.product_id for one in self.state.places if one.label_id}
        )

    def _survey(self, spots: Sequence[Spot], sight: Sight) -> Survey:
        survey = self.expectations.survey(spots, sight)
        survey.layout.shelf = survey.by_history.shelf = self.state.shelf
        return survey
