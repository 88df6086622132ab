"""What the routes work with, and how they read their caller, company, shelf or frame from a request."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from shelfsight.core.arrays import Boxes, Pixels
from shelfsight.core.errors import NotFoundError
from shelfsight.core.geometry import as_boxes, whole_box
from shelfsight.core.grants import Grant, Scope, need_of
from shelfsight.core.messages import to_boxes
from shelfsight.core.names import Address, clean_name
from shelfsight.core.ports import Blobs
from shelfsight.core.recognition import Recognition
from shelfsight.core.settings import Settings
from shelfsight.core.times import Clock
from shelfsight.query.service import Query
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.records.library import Library
from shelfsight.records.stores import zone_of
from shelfsight.review.desk import ReviewDesk
from shelfsight.v1.events_pb2 import Frame
from shelfsight.v1.records_pb2 import Labelling
from shelfsight.v1.shelf_pb2 import QUALITY_BLOWN_OUT, QUALITY_BLURRED, QUALITY_DARK, QUALITY_SMEARED
from shelfsight.web.examples import Examples
from shelfsight.web.listings import Listings
from shelfsight.web.pictures import Pictures

_TOO_POOR = (QUALITY_DARK, QUALITY_BLOWN_OUT, QUALITY_BLURRED, QUALITY_SMEARED)


@dataclass(frozen=True)
class Backend:
    """`recognise` takes a company, a store and a photo."""

    settings: Settings
    blobs: Blobs
    library: Library
    query: Query
    review: ReviewDesk
    recognise: Callable[[str, str, Pixels], Recognition]
    detect_obstructions: Callable[[Pixels], Boxes]
    clock: Clock

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.blobs, self._obstructions if self.settings.web.blur_people else lambda *_: as_boxes([]))

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.library.labellings, self.clock)

    @cached_property
    def listings(self) -> Listings:
        return Listings(self.blobs, self.library.catalog)

    def tracked(self, frame: FrameRef) -> Frame:
        return self.query.results.get(str(frame.camera), frame.id).frame

    def labelling_of(self, frame: FrameRef) -> Labelling:
        """With a revision of 0 if there is none."""
        company = frame.camera.company
        return self.library.labellings.find(company, Subject(company, b"", "", frame).labelling_id)

    def names(self, company: str, product_ids: Iterable[str]) -> dict[str, str]:
        product = self.library.catalog.lookup(company)
        return {one: name for one in set(product_ids) if one and (name := product(one).name)}

    def time_zone(self, store_id: str) -> str:
        return zone_of(self.library.stores.get(store_id)).key

    def _obstructions(self, frame: FrameRef | None, pixels: Pixels) -> Boxes:
        """Nobody can be found in a dark or smeared frame, though someone may show, so all of it counts."""
        try:
            tracked = self.tracked(frame) if frame else Frame()
        except NotFoundError:
            tracked = Frame()
        if tracked.quality in _TOO_POOR:
            return whole_box(pixels)
        return to_boxes(tracked.obstructions) if tracked.regions else self.detect_obstructions(pixels)


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(request: Request) -> Grant:
    grant: Grant = request.state.grant
    return grant


Caller = Annotated[Grant, Depends(_caller)]


async def authorise(request: Request, caller: Caller) -> None:
    """For every route of a company: its role, and the company and store in its path."""
    caller.scope(request.path_params["company"], request.path_params.get("store", ""))
    caller.require(need_of(request.scope["endpoint"]))


async def _company(company: str) -> str:
    return clean_name(company)


async def _address(company: str, store: str, name: str) -> Address:
    return Address(*map(clean_name, (company, store, name)))


async def _frame(camera: Annotated[Address, Depends(_address)], frame_id: str) -> FrameRef:
    return FrameRef.parse(camera, frame_id)


async def _scope(caller: Caller, company: str, request: Request) -> Scope:
    return caller.scope(company, request.query_params.get("store", ""))


async def _body(request: Request) -> bytes:
    return await request.body()


Services = Annotated[Backend, Depends(_backend)]
Company = Annotated[str, Depends(_company)]
AddressInPath = Annotated[Address, Depends(_address)]
FrameInPath = Annotated[FrameRef, Depends(_frame)]
Visible = Annotated[Scope, Depends(_scope)]
"""The stores that the caller may see, or the one of them that `?store=` names."""
Upload = Annotated[bytes, Depends(_body)]
