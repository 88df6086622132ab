"""The gRPC API for analysts and labelling tools."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

import grpc

from shelfsight.core.arrays import Pixels
from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.grants import Need, Role, needs
from shelfsight.core.messages import to_message
from shelfsight.core.names import digest, tidied
from shelfsight.core.products import product_key
from shelfsight.core.recognition import Recognition
from shelfsight.core.times import DAY_MS, to_ms
from shelfsight.query.paging import page_of, place_in
from shelfsight.query.shelves import Shelves
from shelfsight.query.streams import Streams
from shelfsight.records.frames import FrameRef
from shelfsight.records.labellings import Subject
from shelfsight.records.library import Library
from shelfsight.runtime.calls import caller
from shelfsight.v1 import query_pb2 as api
from shelfsight.v1.query_pb2_grpc import QueryServiceServicer
from shelfsight.v1.shelf_pb2 import Interval, ShelfState
from shelfsight.vision.photos import decode_photo

Recognise: TypeAlias = Callable[[str, str, Pixels], Recognition]
"""Takes a company, a store and a photo."""

END_OF_TIME_MS = 1_000_000 * DAY_MS
_MOST_RECOGNISED_AT_ONCE = 2
"""Each takes every core, and the memory of a whole photo."""


class QueryApi(QueryServiceServicer):
    def __init__(self, shelves: Shelves, library: Library, recognise: Recognise, streams: Streams) -> None:
        self._shelves = shelves
        self._library = library
        self._recognise = recognise
        self._streams = streams
        self._recognising = threading.BoundedSemaphore(_MOST_RECOGNISED_AT_ONCE)

    @needs(Role.READ)
    def ListShelves(self, request: api.ListShelvesRequest, context: grpc.ServicerContext) -> api.ListShelvesResponse:
        states = self._states(request, self._shelves.names)
        page, token = page_of(map(_summary, states), request.page_size, lambda state: state.shelf)
        return api.ListShelvesResponse(shelves=page, next_page_token=token)

    @needs(Role.READ)
    def GetShelf(self, request: api.GetShelfRequest, context: grpc.ServicerContext) -> api.GetShelfResponse:
        return api.GetShelfResponse(state=self._known(request.shelf))

    @needs(Role.READ)
    def ListShelfHistory(
        self, request: api.ListShelfHistoryRequest, context: grpc.ServicerContext
    ) -> api.ListShelfHistoryResponse:
        after, wanted = place_in(request.page_token), product_key(tidied(request.product_id))
        resumed_ms = int(after[:15]) if after[:15].isdecimal() else 0
        start_ms = min(max(to_ms(request.start), resumed_ms), END_OF_TIME_MS)
        end_ms = min(max(to_ms(request.end), 0), END_OF_TIME_MS) if request.HasField("end") else END_OF_TIME_MS
        intervals = (
            interval
            for interval in self._shelves.history.intervals(self._known(request.shelf).shelf, start_ms, end_ms)
            if _place(interval) > after and wanted in ("", product_key(interval.product_id))
            if to_ms(interval.last_seen) >= to_ms(request.start)
        )
        page, token = page_of(intervals, request.page_size, _place)
        return api.ListShelfHistoryResponse(intervals=page, next_page_token=token)

    @needs(Role.READ)
    def FindProduct(self, request: api.FindProductRequest, context: grpc.ServicerContext) -> api.FindProductResponse:
        if not (wanted := product_key(tidied(request.product_id))):
            raise InputError("product_id", "is required")

        def holding() -> Iterator[ShelfState]:
            for state in self._states(request, partial(self._shelves.holding, wanted)):
                if places := [place for place in state.places if product_key(place.product_id) == wanted]:
                    found = _summary(state)
                    found.places.extend(places)
                    yield found

        page, token = page_of(holding(), request.page_size, lambda state: state.shelf)
        return api.FindProductResponse(shelves=page, next_page_token=token)

    @needs(Role.READ)
    def StreamChanges(
        self, request: api.StreamChangesRequest, context: grpc.ServicerContext
    ) -> Iterator[api.StreamChangesResponse]:
        scope = caller().scope(request.company, request.store)
        for change, cursor in self._streams.follow(
            self._shelves.log,
            lambda batch: batch.changes,
            scope.company,
            request.cursor,
            context,
            stop_at_end=request.stop_at_end,
        ):
            if scope.holds(change.shelf):
                yield api.StreamChangesResponse(change=change, cursor=cursor)

    @needs(Role.READ)
    def Recognize(self, request: api.RecognizeRequest, context: grpc.ServicerContext) -> api.RecognizeResponse:
        scope = caller().scope(request.company, request.store)
        store = scope.stores[0] if request.store else ""
        with self._recognising:
            recognition = self._recognise(scope.company, store, decode_photo(request.photo, "photo"))
        return api.RecognizeResponse(recognition=to_message(recognition))

    @needs(Role.LABEL)
    def SubmitLabels(self, request: api.SubmitLabelsRequest, context: grpc.ServicerContext) -> api.SubmitLabelsResponse:
        labelling = self._library.labellings.submit(
            self._subject(request),
            request.labels,
            caller().author(request.author),
            complete=request.fully_labelled,
            replacing=request.base_revision,
        )
        return api.SubmitLabelsResponse(labelling=labelling)

    def _subject(self, request: api.SubmitLabelsRequest) -> Subject:
        if not (request.camera or request.frame_id):
            caller().require(Need(Role.LABEL, every_store=True))
            return Subject(caller().scope(request.company).company, request.photo, "photo.jpg")
        camera = caller().address(request.camera)
        if request.company not in ("", camera.company):
            raise InputError("company", f"the camera belongs to {camera.company}")
        if request.frame_id:
            frame = FrameRef.parse(camera, request.frame_id)
            return Subject(camera.company, self._library.frames.photo(frame), f"{frame.id}.jpg", frame)
        if not 0 < to_ms(request.captured_at) < END_OF_TIME_MS:
            raise InputError("captured_at", "is required for a camera's photo")
        frame = FrameRef(to_ms(request.captured_at), camera, digest(request.photo))
        return Subject(camera.company, request.photo, f"{frame.id}.jpg", frame)

    def _known(self, shelf: str) -> ShelfState:
        state = self._shelves.state(str(caller().address(shelf)))
        if not state.shelf:
            raise NotFoundError(shelf, "no frame has shown this shelf")
        return state

    def _states(
        self, request: api.ListShelvesRequest | api.FindProductRequest, names_of: Callable[[str, str], Iterable[str]]
    ) -> Iterator[ShelfState]:
        after, names = place_in(request.page_token), caller().scope(request.company, request.store).gather(names_of)
        return (self._shelves.state(name) for name in names if name > after)


def _summary(state: ShelfState) -> ShelfState:
    return ShelfState(**{field.name: value for field, value in state.ListFields() if not field.is_repeated})


def _place(interval: Interval) -> str:
    return f"{to_ms(interval.first_seen):015}{interval.product_id}"
