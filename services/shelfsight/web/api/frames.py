"""Frames: uploading one, and what was seen in it."""

from collections.abc import Iterator
from zoneinfo import available_timezones

import numpy as np
from fastapi import APIRouter

from shelfsight.core.geometry import as_boxes, warped
from shelfsight.core.grants import Role, needs
from shelfsight.ingest.upload import take_upload
from shelfsight.v1.layout_pb2 import STANDING_EMPTY, Layout
from shelfsight.v1.records_pb2 import Store
from shelfsight.vision.photos import check_whole
from shelfsight.vision.regions import OUTSIDE, regions_of
from shelfsight.web.backend import AddressInPath, Caller, Company, FrameInPath, Services, Upload
from shelfsight.web.places import Place, places_in
from shelfsight.web.shapes import Json, corners, finding_json, quality_name

router = APIRouter()


@router.post("/frames/{store}/{name}")
@needs(Role.UPLOAD)
def upload_frame(
    backend: Services, caller: Caller, camera: AddressInPath, photo: Upload, file_name: str = "", time_zone: str = ""
) -> Json:
    """A new store takes an admin's `time_zone`, as a photo that was just taken would else seem hours off."""
    stores = backend.library.stores
    is_new = not (stores.get(camera.store_id).revision or backend.query.shelves.names(camera.company, camera.store))
    if is_new and caller.role is Role.ADMIN and time_zone and time_zone in available_timezones():
        check_whole(photo, file_name or "photo")
        stores.describe(Store(id=camera.store_id, time_zone=time_zone))
    frame = take_upload(backend.library, backend.clock, camera, file_name, photo)
    return {"camera": str(camera), "frame_id": frame.id}


@router.get("/backlog")
@needs(Role.ADMIN, every_store=True)
def backlog(backend: Services, company: Company) -> Json:
    """Whether the stages have yet to take any of the company's uploads and labels."""
    inbox = backend.library.inbox
    messages = filter(None, map(inbox.open, inbox.waiting()))
    return {"waiting": any(message.key.partition("/")[0] == company for message in messages)}


@router.get("/frames/{store}/{name}/{frame_id}")
@needs(Role.READ)
def frame_view(backend: Services, frame: FrameInPath, shelf: str = "") -> Json:
    """With `shelf`, only that part of the camera's view."""
    result, wanted = backend.query.results.get(str(frame.camera), frame.id), f"{frame.camera.store_id}/{shelf}"
    tracked, shelves = result.frame, [region.shelf for region in result.frame.regions]
    shown = [wanted] if shelf else shelves
    anchored = {place.track_id for state in result.states for place in state.places if place.label_id}
    places = places_in(tracked, backend.labelling_of(frame))
    in_view = warped(as_boxes([place.box for place in places]), tracked.placement.to_view or np.eye(3))
    facings = [
        _place_json(place, labelled=bool(place.label) or place.facing.track_id in anchored)
        for place, region in zip(places, regions_of(in_view, tracked.regions), strict=True)
        if region != OUTSIDE and shelves[region] in shown
    ]
    unseen = [position for layout in result.layouts if layout.shelf in shown for position in _unseen(layout)]
    mentioned = [one["product"] for facing in facings for one in (facing, *facing["candidates"])]
    return {
        "camera": result.camera,
        "shelves": shelves,
        "frame_id": frame.id,
        "captured_ms": frame.captured_ms,
        "width": tracked.width,
        "height": tracked.height,
        "quality": quality_name(tracked.quality),
        "facings": facings,
        "gaps": [position for position in unseen if position["empty"]],
        "hidden": [position for position in unseen if not position["empty"]],
        "findings": [finding_json(finding) for finding in result.findings if finding.shelf in shown],
        "names": backend.names(frame.camera.company, mentioned + [position["product"] for position in unseen]),
    }


def _place_json(place: Place, *, labelled: bool) -> Json:
    facing, product, candidates = place.facing, place.facing.product, []
    for position, candidate in enumerate(product.candidates):
        realgram, tracking = (sum(part[position : position + 1]) for part in (facing.history, facing.tracking))
        parts = {"search": candidate.score - realgram - tracking, "realgram": realgram, "tracking": tracking}
        candidates.append({"product": candidate.product_id} | {name: round(part, 4) for name, part in parts.items()})
    return {
        "box": place.box,
        "product": place.product_id,
        "labelled": labelled,
        "confidence": product.confidence,
        "candidates": candidates,
    }


def _unseen(layout: Layout) -> Iterator[Json]:
    """Gaps, with the product that belongs there, and packs that are out of sight."""
    for position in (position for row in layout.rows for position in row.positions if position.HasField("box")):
        empty = position.standing == STANDING_EMPTY
        if empty or position.hidden:
            product = position.expected_product_id if empty else position.product_id
            yield {"box": corners(position.box), "product": product or None, "empty": empty, "hidden": position.hidden}
