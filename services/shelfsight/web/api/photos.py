"""Photos of frames, labels and products."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from shelfsight.core.errors import NotFoundError
from shelfsight.core.grants import Role, needs
from shelfsight.core.names import Address
from shelfsight.records.frames import FrameRef
from shelfsight.web.backend import FrameInPath, Services, Visible
from shelfsight.web.shapes import CornersInQuery

router = APIRouter()

_EXAMPLE_PX = 240


@router.get("/frames/{store}/{name}/{frame_id}/photo")
@needs(Role.READ)
def frame_photo(
    backend: Services,
    frame: FrameInPath,
    size: Annotated[int, Query(ge=16, le=4096)] = 2560,
    box: Annotated[CornersInQuery | None, Query()] = None,
) -> Response:
    return _jpeg(backend.pictures.photo(frame.key, frame, box, size), "private, max-age=600")


@router.get("/labellings/{labelling_id}/photo")
@needs(Role.READ)
def labelled_crop(
    backend: Services, visible: Visible, labelling_id: str, box: Annotated[CornersInQuery, Query()]
) -> Response:
    labelling = backend.library.labellings.find(visible.company, labelling_id)
    if not (labelling.revision and visible.holds(labelling.camera)):
        raise NotFoundError(labelling_id, "no such labelling")
    frame = FrameRef.parse(Address.parse(labelling.camera), labelling.frame_id) if labelling.camera else None
    # A labelling tool may have resized the frame, and then its obstructions lie elsewhere.
    same = frame if frame and labelling.photo_key.endswith(frame.photo_digest) else None
    return _jpeg(backend.pictures.photo(labelling.photo_key, same, box, _EXAMPLE_PX), "private, max-age=60")


@router.get("/products/photo")
@needs(Role.READ)
def product_photo(backend: Services, visible: Visible, product: str, shot: str = "") -> Response:
    """Its newest pack shot, or the one that `shot` names, or else a labelled crop. A product may have none."""
    known = backend.library.catalog.get(visible.company, product)
    if keys := [key for key in known.pack_shot_keys if key.endswith(shot)]:
        return _jpeg(backend.pictures.pack_shot(keys[-1], _EXAMPLE_PX), "private, max-age=60")
    if example := backend.examples.of(visible, known.product_id):
        return labelled_crop(backend, visible, example.labelling_id, example.box)
    return Response(status_code=204)


def _jpeg(picture: bytes, caching: str) -> Response:
    return Response(picture, media_type="image/jpeg", headers={"Cache-Control": caching})
