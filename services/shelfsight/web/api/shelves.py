"""Shelves at a glance, one shelf's frames, and its planogram."""

from fastapi import APIRouter
from pydantic import BaseModel

from shelfsight.core.grants import Role, needs
from shelfsight.core.names import Address
from shelfsight.core.times import to_ms
from shelfsight.query.findings.wording import kind_name
from shelfsight.records.frames import FrameRef
from shelfsight.v1.findings_pb2 import Overview
from shelfsight.v1.layout_pb2 import Planogram
from shelfsight.web.backend import AddressInPath, Backend, Caller, Services, Upload, Visible
from shelfsight.web.shapes import Json, Text, quality_name

router = APIRouter()

_MOST_TO_LABEL = 60
_FRAMES_AT_ONCE = 336
"""A week of them, at one every half hour."""


class Decision(BaseModel):
    author: Text = ""
    frame_id: Text = ""


@router.get("/shelves")
@needs(Role.READ)
def list_shelves(backend: Services, visible: Visible) -> Json:
    """Worst first."""
    overviews = list(visible.gather(backend.query.reviews.overviews))
    shelves = sorted(map(_shelf_json, overviews), key=_trouble, reverse=True)
    return {"shelves": shelves, "time_zones": _time_zones(backend, overviews)}


@router.get("/shelves-to-label")
@needs(Role.LABEL)
def shelves_to_label(backend: Services, visible: Visible) -> Json:
    """Each with its latest good frame. Those with the most unnamed packs come first, unless that is labelled."""
    overviews = list(visible.gather(backend.query.reviews.overviews))
    shelves: list[Json] = []
    for overview in sorted(overviews, key=lambda one: -one.unknown_facings / (one.facings or 1))[:_MOST_TO_LABEL]:
        if frame_id := backend.query.reviews.layout(overview.shelf).frame_id:
            frame = FrameRef.parse(Address.parse(overview.camera), frame_id)
            good = {"frame_id": frame_id, "captured_ms": frame.captured_ms, "quality": "ok"}
            shelves.append(_shelf_json(overview) | good | {"labels": len(backend.labelling_of(frame).labels)})
    shelves.sort(key=lambda shelf: shelf["labels"] > 0)
    return {"shelves": shelves, "time_zones": _time_zones(backend, overviews)}


@router.get("/shelves/{store}/{name}")
@needs(Role.READ)
def get_shelf(backend: Services, shelf: AddressInPath, until_ms: int | None = None) -> Json:
    overview = backend.query.reviews.overview(str(shelf))
    frames = backend.query.results.frames(overview.camera, end_ms=until_ms, newest=_FRAMES_AT_ONCE + 1)
    return _shelf_json(overview) | {
        "time_zone": backend.time_zone(shelf.store_id),
        "frames": [{"frame_id": frame.id, "captured_ms": frame.captured_ms} for frame in frames[-_FRAMES_AT_ONCE:]],
        "good_frame_id": backend.query.reviews.layout(str(shelf)).frame_id,
        "has_earlier": len(frames) > _FRAMES_AT_ONCE,
        "planogram": _planogram_json(backend.query.planning.current(str(shelf))),
    }


@router.post("/shelves/{store}/{name}/planogram/frame")
@needs(Role.ADMIN)
def plan_from_frame(backend: Services, caller: Caller, shelf: AddressInPath, decision: Decision) -> Json:
    planned = backend.query.planning.use_frame(str(shelf), decision.frame_id, caller.author(decision.author))
    return {"unmatched": planned.unmatched}


@router.post("/shelves/{store}/{name}/planogram/file")
@needs(Role.ADMIN)
def plan_from_file(
    backend: Services, caller: Caller, shelf: AddressInPath, file: Upload, file_name: str, author: Text = ""
) -> Json:
    planned = backend.query.planning.import_file(str(shelf), file, file_name, caller.author(author))
    return {"unmatched": planned.unmatched}


@router.post("/shelves/{store}/{name}/planogram/remove")
@needs(Role.ADMIN)
def remove_planogram(backend: Services, caller: Caller, shelf: AddressInPath, decision: Decision) -> Json:
    return {"unmatched": backend.query.planning.remove(str(shelf), caller.author(decision.author)).unmatched}


@router.post("/shelves/{store}/{name}/rearranged")
@needs(Role.ADMIN)
def mark_rearranged(backend: Services, shelf: AddressInPath) -> Json:
    known = backend.query.reviews.overview(str(shelf)).shelf
    backend.library.stores.mark_rearranged(shelf, backend.query.planning.next_frame_ms(known))
    return {}


def _shelf_json(overview: Overview) -> Json:
    plain = ("shelf", "camera", "frame_id", "expected_products", "present_products", "facings", "unknown_facings")
    return {name: getattr(overview, name) for name in plain} | {
        "captured_ms": to_ms(overview.captured_at),
        "quality": quality_name(overview.quality),
        "kinds": [kind_name(finding.kind) for finding in overview.findings],
    }


def _time_zones(backend: Backend, overviews: list[Overview]) -> dict[str, str]:
    stores = {Address.parse(overview.shelf).store_id for overview in overviews}
    return {store_id.partition("/")[2]: backend.time_zone(store_id) for store_id in sorted(stores)}


def _trouble(shelf: Json) -> tuple[bool, float, int]:
    """A camera that cannot see comes first, as anything may be wrong on its shelf."""
    missing = 1 - shelf["present_products"] / shelf["expected_products"] if shelf["expected_products"] else 0
    return any(kind.startswith("camera") for kind in shelf["kinds"]), missing, len(shelf["kinds"])


def _planogram_json(planogram: Planogram) -> Json | None:
    positions = sum(len(row.positions) for row in planogram.rows)
    return {"positions": positions, "author": planogram.author} if positions else None
