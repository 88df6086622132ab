"""Frames: uploading one, and what was seen in it."""

from collections.abc import Iterator

from fastapi import APIRouter

from shelfsight.core.times import to_ms
from shelfsight.ingest.upload import take_upload
from shelfsight.v1.events_pb2 import Facing
from shelfsight.v1.layout_pb2 import STANDING_EMPTY, Layout
from shelfsight.v1.review_pb2 import FrameResult
from shelfsight.web.backend import AddressInPath, Backend, FrameInPath, Services, Upload
from shelfsight.web.shapes import Json, corners, finding_json, quality_name

router = APIRouter()


@router.post("/frames/{store}/{name}")
def upload_frame(backend: Services, camera: AddressInPath, photo: Upload, file_name: str = "") -> Json:
    frame = take_upload(backend.library, backend.clock, camera, file_name, photo)
    return {"camera": str(camera), "frame_id": frame.id}


@router.get("/backlog")
def backlog(backend: Services) -> Json:
    """How many uploads and labels the stages have yet to take."""
    return {"waiting": len(backend.library.inbox.waiting())}


@router.get("/frames/{store}/{name}/{frame_id}")
def frame_view(backend: Services, frame: FrameInPath, shelf: str = "") -> Json:
    """With `shelf`, only that part of the camera's view."""
    result = backend.query.results.get(str(frame.camera), frame.id)
    return _view(backend, result, frame.camera.company, shelf and f"{frame.camera.store_id}/{shelf}")


def _view(backend: Backend, result: FrameResult, company: str, shelf: str) -> Json:
    frame = result.frame
    labelled = {place.track_id for state in result.states for place in state.places if place.label_id}
    facings = [
        _facing_json(facing) | {"labelled": facing.track_id in labelled}
        for facing in frame.facings
        if shelf in ("", frame.regions[facing.region].shelf)
    ]
    places = [one for layout in result.layouts if shelf in ("", layout.shelf) for one in _unseen_places(layout)]
    mentioned = [candidate["product"] for facing in facings for candidate in facing["candidates"]]
    return {
        "camera": result.camera,
        "shelves": [region.shelf for region in frame.regions],
        "frame_id": frame.id,
        "captured_ms": to_ms(frame.captured_at),
        "width": frame.width,
        "height": frame.height,
        "quality": quality_name(frame.quality),
        "facings": facings,
        "gaps": [place for place in places if place["empty"]],
        "hidden": [place for place in places if not place["empty"]],
        "findings": [finding_json(finding) for finding in result.findings if shelf in ("", finding.shelf)],
        "names": backend.names(company, mentioned + [one["product"] for one in facings + places]),
    }


def _facing_json(facing: Facing) -> Json:
    product, candidates = facing.product, []
    for position, candidate in enumerate(product.candidates):
        realgram, tracking = (sum(part[position : position + 1]) for part in (facing.history, facing.tracking))
        parts = {"search": candidate.score - realgram - tracking, "realgram": realgram, "tracking": tracking}
        candidates.append({"product": candidate.product_id} | {name: round(part, 4) for name, part in parts.items()})
    return {
        "box": corners(product.box),
        "product": product.product_id or None,
        "confidence": product.confidence,
        "candidates": candidates,
    }


def _unseen_places(layout: Layout) -> Iterator[Json]:
    """Gaps, with the product that belongs there, and packs that are out of sight."""
    for position in (position for row in layout.rows for position in row.positions if position.HasField("box")):
        empty = position.standing == STANDING_EMPTY
        if empty or position.hidden:
            product = position.expected_product_id if empty else position.product_id
            yield {"box": corners(position.box), "product": product or None, "empty": empty, "hidden": position.hidden}
