"""AuditService."""

import re
from collections.abc import Iterator

from google.protobuf.field_mask_pb2 import FieldMask

from eigengate.recognition.verdicts import Liveness
from eigengate.server.access.rules import Reason
from eigengate.server.api import convert
from eigengate.server.api.doors import REASONS
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.server.errors import invalid
from eigengate.server.events import attendance, incidents, spreadsheets, trail
from eigengate.store.records.audit import Event, Filter, Kind
from eigengate.store.records.day_times import DayTimes
from eigengate.store.records.keys import Scope
from eigengate.v1 import audit_pb2 as pb
from eigengate.v1 import doors_pb2 as pb_doors
from eigengate.v1 import recognition_pb2

service = Service(pb.DESCRIPTOR)

KINDS = convert.Enumeration(Kind, pb.EventKind.DESCRIPTOR)


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_events(call: Call, request: pb.ListEventsRequest) -> pb.ListEventsResponse:
    wanted, paging = _filter(request.filter), convert.paging(request)
    page = trail.page(call, wanted, paging, newest_first=request.newest_first)
    return pb.ListEventsResponse(
        events=[_event(call, one) for one in page.items], next_page_token=page.next_token
    )


@service.rpc(Scope.AUDIT, work=Work.WATCHING, confines_itself=True)
def watch_events(call: Call, request: pb.WatchEventsRequest) -> Iterator[pb.WatchEventsResponse]:
    after = request.after if request.HasField("after") else None
    for event, cursor in trail.watch(call, _filter(request.filter), after):
        yield pb.WatchEventsResponse(event=_event(call, event) if event else None, cursor=cursor)


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_attendance(call: Call, request: pb.ListAttendanceRequest) -> pb.ListAttendanceResponse:
    page = attendance.page(
        call, _filter(request.filter), request.time_zone, convert.paging(request)
    )
    rows = [
        pb.Attendance(
            day=day.isoformat(),
            gallery=one.gallery,
            person_id=one.person_id or "",
            display_name=one.display_name or "",
            person_number=one.person_key,
            first_entry=convert.timestamp(one.first),
            last_entry=convert.timestamp(one.last),
            entries=one.entries,
        )
        for day, one in page.items
    ]
    return pb.ListAttendanceResponse(attendance=rows, next_page_token=page.next_token)


@service.rpc(Scope.AUDIT, confines_itself=True)
def export_events(call: Call, request: pb.ExportEventsRequest) -> pb.ExportEventsResponse:
    page = spreadsheets.of_events(
        call, _filter(request.filter), request.time_zone, convert.paging(request)
    )
    return pb.ExportEventsResponse(lines=page.items, next_page_token=page.next_token)


@service.rpc(Scope.AUDIT, confines_itself=True)
def export_attendance(
    call: Call, request: pb.ExportAttendanceRequest
) -> pb.ExportAttendanceResponse:
    wanted, paging = _filter(request.filter), convert.paging(request)
    page = spreadsheets.of_attendance(call, wanted, request.time_zone, paging)
    return pb.ExportAttendanceResponse(lines=page.items, next_page_token=page.next_token)


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_refused(call: Call, request: pb.ListRefusedRequest) -> pb.ListRefusedResponse:
    found = attendance.refused(call, _filter(request.filter), set(Reason) - {Reason.TURN_HEAD})
    people = (
        pb.Refused(
            gallery=one.gallery,
            person_id=one.person_id or "",
            display_name=one.display_name or "",
            person_number=one.person_key,
            refusals=one.entries,
            last_time=convert.timestamp(one.last),
        )
        for one in found
    )
    return pb.ListRefusedResponse(people=people)


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_incidents(call: Call, request: pb.ListIncidentsRequest) -> pb.ListIncidentsResponse:
    found = [
        pb.Incident(event=_event(call, x.event), count=x.count) for x in incidents.current(call)
    ]
    return pb.ListIncidentsResponse(incidents=found)


@service.rpc(Scope.AUDIT, confines_itself=True)
def acknowledge_incident(
    call: Call, request: pb.AcknowledgeIncidentRequest
) -> pb.AcknowledgeIncidentResponse:
    incidents.acknowledge(call, request.event_id)
    return pb.AcknowledgeIncidentResponse()


def _filter(message: pb.EventFilter) -> Filter:
    given = convert.masked(message, FieldMask())
    given["kinds"] = [KINDS.member(kind) for kind in message.kinds]
    given["reasons"] = [REASONS.member(reason) for reason in message.reasons]
    if times := given.get("day_times"):
        zone = attendance.time_zone(times.time_zone)
        given["day_times"] = DayTimes(_seconds(times.start), _seconds(times.end), zone)
    return Filter(**given)


def _seconds(clock: str) -> int:
    if not (parts := re.fullmatch(r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)", clock or "0:00")):
        raise invalid(f"expected a time of day such as 18:30, got {clock[:20]!r}")
    return 3600 * int(parts[1]) + 60 * int(parts[2])


def _event(call: Call, event: Event) -> pb.Event:
    return pb.Event(
        event_id=event.id,
        time=convert.timestamp(event.time),
        kind=KINDS.number(event.kind),
        key_id=event.key_id or "",
        gallery=event.gallery or "",
        door=event.door or "",
        person_id=event.person_id or "",
        person_number=event.person_key or 0,
        allowed=event.allowed,
        reason=REASONS.number(Reason(event.reason))
        if event.reason
        else pb_doors.DECISION_REASON_UNSPECIFIED,
        score=event.score,
        model=event.model or "",
        detail=event.detail or "",
        holder_id=event.holder_id or "",
        holder_number=event.holder_key or 0,
        liveness=convert.LIVENESS.number(Liveness(event.liveness))
        if event.liveness
        else recognition_pb2.LIVENESS_UNSPECIFIED,
        other_faces=event.other_faces,
        display_name=event.display_name or "",
        holder_display_name=event.holder_display_name or "",
        key_name=event.key_name or "",
        operator=event.operator or "",
        threshold=event.threshold,
        card=(event.card or "") if trail.sees_cards(call) else "",
        subject_ids=event.subject_ids,
        face_compared=event.face_compared,
    )
