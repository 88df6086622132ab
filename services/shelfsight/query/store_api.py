"""The gRPC API for those who run the stores."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import grpc

from shelfsight.core.errors import InputError, NotFoundError
from shelfsight.core.grants import Role, needs
from shelfsight.core.times import to_ms
from shelfsight.query.api import END_OF_TIME_MS
from shelfsight.query.figures.report import columns_of
from shelfsight.query.findings.docket import urgency
from shelfsight.query.findings.photos import photo_of
from shelfsight.query.paging import page_of, place_in
from shelfsight.query.service import Query
from shelfsight.query.streams import Streams
from shelfsight.runtime.calls import caller
from shelfsight.v1 import store_pb2 as api
from shelfsight.v1.figures_pb2 import FigureRow
from shelfsight.v1.findings_pb2 import Finding, FindingKind
from shelfsight.v1.store_pb2_grpc import StoreServiceServicer

_Context = grpc.ServicerContext


class StoreApi(StoreServiceServicer):
    def __init__(self, query: Query, streams: Streams) -> None:
        self._query = query
        self._streams = streams

    @needs(Role.READ)
    def ListOverviews(self, request: api.ListOverviewsRequest, context: _Context) -> api.ListOverviewsResponse:
        after = place_in(request.page_token)
        overviews = caller().scope(request.company, request.store).gather(self._query.reviews.overviews)
        page, token = page_of((one for one in overviews if one.shelf > after), request.page_size, lambda one: one.shelf)
        return api.ListOverviewsResponse(overviews=page, next_page_token=token)

    @needs(Role.READ)
    def GetLayout(self, request: api.GetLayoutRequest, context: _Context) -> api.GetLayoutResponse:
        return api.GetLayoutResponse(layout=self._query.reviews.layout(str(caller().address(request.shelf))))

    @needs(Role.READ)
    def ListTasks(self, request: api.ListTasksRequest, context: _Context) -> api.ListTasksResponse:
        after, scope = place_in(request.page_token), caller().scope(request.company, request.store)
        tasks = sorted(scope.gather(self._query.tasks.open), key=urgency)
        wanted = (one for one in tasks if urgency(one) > after and _is_of(one, request.kinds))
        page, token = page_of(wanted, request.page_size, urgency)
        return api.ListTasksResponse(findings=page, next_page_token=token)

    @needs(Role.LABEL)
    def CloseTask(self, request: api.CloseTaskRequest, context: _Context) -> api.CloseTaskResponse:
        finding_id, author = str(caller().address(request.finding_id)), caller().author(request.author)
        finding = self._query.tasks.close(finding_id, request.reason, author, request.note)
        return api.CloseTaskResponse(finding=finding)

    @needs(Role.READ)
    def ListFindings(self, request: api.ListFindingsRequest, context: _Context) -> api.ListFindingsResponse:
        start_ms, end_ms = (min(max(to_ms(one), 0), END_OF_TIME_MS) for one in (request.start, request.end))
        wanted = start_ms, end_ms if request.HasField("end") else None, place_in(request.page_token)
        scope = caller().scope(request.company, request.store)
        findings = scope.gather(lambda company, store: self._query.tasks.between(company, store, *wanted))
        page, token = page_of(
            (one for one in findings if _is_of(one, request.kinds)), request.page_size, lambda one: one.id
        )
        return api.ListFindingsResponse(findings=page, next_page_token=token)

    @needs(Role.READ)
    def GetFinding(self, request: api.GetFindingRequest, context: _Context) -> api.GetFindingResponse:
        query = self._query
        finding = query.tasks.get(str(caller().address(request.finding_id)))
        response = api.GetFindingResponse(finding=finding)
        if request.with_photo:
            with suppress(NotFoundError):
                response.photo = photo_of(finding, query.results, query.library.frames)
        return response

    @needs(Role.READ)
    def StreamFindings(
        self, request: api.StreamFindingsRequest, context: _Context
    ) -> Iterator[api.StreamFindingsResponse]:
        scope = caller().scope(request.company, request.store)
        for event, cursor in self._streams.follow(
            self._query.reviews.log,
            lambda batch: batch.events,
            scope.company,
            request.cursor,
            context,
            stop_at_end=request.stop_at_end,
        ):
            if scope.holds(event.finding.shelf):
                yield api.StreamFindingsResponse(event=event, cursor=cursor)

    @needs(Role.READ)
    def ListFigures(self, request: api.ListFiguresRequest, context: _Context) -> api.ListFiguresResponse:
        def place_of(row: FigureRow) -> str:
            return "." + "\0".join(getattr(row, column) for column in columns)

        columns, after = columns_of(request.query.group_by), place_in(request.page_token)
        scope = caller().scope(request.query.company, request.query.store)
        request.query.company = scope.company
        rows = (row for row in self._query.figures.rows(request.query, scope.stores) if place_of(row) > after)
        page, token = page_of(rows, request.page_size, place_of)
        return api.ListFiguresResponse(rows=page, next_page_token=token)

    @needs(Role.READ)
    def GetPlanogram(self, request: api.GetPlanogramRequest, context: _Context) -> api.GetPlanogramResponse:
        if not (planogram := self._query.planning.current(str(caller().address(request.shelf)))).rows:
            raise NotFoundError(request.shelf, "it has no planogram")
        return api.GetPlanogramResponse(planogram=planogram)

    @needs(Role.ADMIN)
    def SetPlanogram(self, request: api.SetPlanogramRequest, context: _Context) -> api.SetPlanogramResponse:
        author = caller().author(request.author)
        planning, shelf = self._query.planning, str(caller().address(request.shelf))
        since_ms = min(max(to_ms(request.since), 0), END_OF_TIME_MS) if request.HasField("since") else None
        match request.WhichOneof("source"):
            case "file":
                planned = planning.import_file(shelf, request.file, "file", author, since_ms)
            case "frame_id":
                planned = planning.use_frame(shelf, request.frame_id, author, since_ms)
            case "remove" if request.remove:
                planned = planning.remove(shelf, author, since_ms)
            case _:
                raise InputError("source", "give a file, a frame_id or remove")
        return api.SetPlanogramResponse(planogram=planned.planogram, unmatched_products=planned.unmatched)


def _is_of(finding: Finding, kinds: Sequence[FindingKind.ValueType]) -> bool:
    return not kinds or finding.kind in kinds
