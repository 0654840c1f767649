"""DoorService."""

import time
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from eigengate.server import versions
from eigengate.server.access import deciding, doors, lockdowns
from eigengate.server.access.rules import LivenessRule, Mode, Reason, Rules, is_door_locked_out
from eigengate.server.access.schedule import Weekday, Window
from eigengate.server.api import convert
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.store.records.doors import Door
from eigengate.store.records.keys import Scope
from eigengate.v1 import doors_pb2 as pb

service = Service(pb.DESCRIPTOR)

REASONS = convert.Enumeration(Reason, pb.DecisionReason.DESCRIPTOR)
_MODES = convert.Enumeration(Mode, pb.DoorMode.DESCRIPTOR)
_LIVENESS_RULES = convert.Enumeration(LivenessRule, pb.LivenessRule.DESCRIPTOR)
_DAYS = convert.Enumeration(Weekday, pb.Weekday.DESCRIPTOR)


@service.rpc(Scope.DECIDE, work=Work.DECIDING, confines_itself=True)
def decide(call: Call, request: pb.DecideRequest) -> pb.DecideResponse:
    decision = deciding.decide(call, request.door, request.frames, request.card, request.request_id)
    return _decision(decision)


# Only for admins: a trial meets no lockout, so a reader's key could guess through it without end.
@service.rpc(work=Work.MATCHING, confines_itself=True)
def try_door(call: Call, request: pb.TryDoorRequest) -> pb.TryDoorResponse:
    decision = deciding.decide(call, request.door, request.frames, request.card, is_trial=True)
    return pb.TryDoorResponse(decision=_decision(decision))


@service.rpc(Scope.DECIDE, confines_itself=True)
def report_camera(call: Call, request: pb.ReportCameraRequest) -> pb.ReportCameraResponse:
    doors.report_camera(call, request.door, request.up)
    return pb.ReportCameraResponse()


@service.rpc()
def create_door(call: Call, request: pb.CreateDoorRequest) -> pb.CreateDoorResponse:
    door = doors.create(call, request.door, request.gallery, _changes(request.rules, FieldMask()))
    return pb.CreateDoorResponse(door=_door(door))


@service.rpc(confines_itself=True)
def get_door(call: Call, request: pb.GetDoorRequest) -> pb.GetDoorResponse:
    return pb.GetDoorResponse(door=_door(doors.get(call, request.door)))


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_doors(call: Call, request: pb.ListDoorsRequest) -> pb.ListDoorsResponse:
    page = doors.page(call, convert.paging(request))
    return pb.ListDoorsResponse(doors=map(_door, page.items), next_page_token=page.next_token)


@service.rpc(confines_itself=True)
def update_door(call: Call, request: pb.UpdateDoorRequest) -> pb.UpdateDoorResponse:
    door = doors.update(
        call, request.door, _changes(request.rules, request.update_mask), request.version
    )
    return pb.UpdateDoorResponse(door=_door(door))


@service.rpc(confines_itself=True)
def lock_down(call: Call, request: pb.LockDownRequest) -> pb.LockDownResponse:
    lockdown, names = lockdowns.begin(call, request.doors)
    return pb.LockDownResponse(lockdown_id=lockdown, doors=names)


@service.rpc(confines_itself=True)
def end_lockdown(call: Call, request: pb.EndLockdownRequest) -> pb.EndLockdownResponse:
    return pb.EndLockdownResponse(doors=map(_door, lockdowns.end(call, request.lockdown_id)))


@service.rpc(confines_itself=True)
def list_admitted(call: Call, request: pb.ListAdmittedRequest) -> pb.ListAdmittedResponse:
    page = doors.admitted(call, request.door, convert.paging(request))
    people = map(convert.person, page.items)
    return pb.ListAdmittedResponse(people=people, next_page_token=page.next_token)


@service.rpc(confines_itself=True)
def delete_door(call: Call, request: pb.DeleteDoorRequest) -> pb.DeleteDoorResponse:
    doors.delete(call, request.door)
    return pb.DeleteDoorResponse()


def _decision(decision: deciding.Decision) -> pb.DecideResponse:
    person = decision.person
    return pb.DecideResponse(
        allowed=decision.allowed,
        reason=REASONS.number(decision.reason),
        person_id=person.person_id if person else "",
        display_name=person.details.display_name if person else "",
        card=decision.card,
        event_id=decision.event_id,
        liveness=convert.LIVENESS.number(decision.liveness),
        other_faces=decision.other_faces,
    )


def _changes(rules: pb.DoorRules, mask: FieldMask) -> dict[str, Any]:
    changes = convert.masked(rules, mask)
    if changes.get("mode"):
        changes["mode"] = _MODES.member(rules.mode)
    if changes.get("liveness"):
        changes["liveness"] = _LIVENESS_RULES.member(rules.liveness)
    if "windows" in changes:
        changes["windows"] = tuple(
            Window(tuple(map(_DAYS.member, sorted(set(x.days)))), x.start, x.end, tuple(x.groups))
            for x in rules.windows
        )
    return changes


def _door(door: Door) -> pb.Door:
    rules = Rules.parse(door.rules)
    windows = [pb.Window(**{**vars(x), "days": map(_DAYS.number, x.days)}) for x in rules.windows]
    enums = {"mode": _MODES.number(rules.mode), "liveness": _LIVENESS_RULES.number(rules.liveness)}
    fields = {**vars(rules), **enums, "windows": windows, "lockdown": rules.is_locked_down}
    locked = is_door_locked_out(rules, door.failures, time.time())
    return pb.Door(
        name=door.name,
        gallery=door.gallery,
        lockdowns=fields.pop("lockdowns"),
        rules=pb.DoorRules(**fields),
        locked_until=convert.timestamp(door.failures.until) if locked else None,
        create_time=convert.timestamp(door.created_at),
        camera_up=door.camera_up,
        version=versions.of(door),
    )
