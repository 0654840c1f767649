"""DoorService."""

import time
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask

from eigengate.server import versions
from eigengate.server.access import deciding, doors, lockdowns, reports
from eigengate.server.access.frames import Frames
from eigengate.server.access.rules import (
    LivenessRule,
    Mode,
    OfflineRule,
    Reason,
    Rules,
    is_door_locked_out,
)
from eigengate.server.access.schedule import Weekday, Window
from eigengate.server.api import convert
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.store.records.doors import Door, Health
from eigengate.store.records.keys import Scope
from eigengate.v1 import doors_pb2 as pb

service = Service(pb.DESCRIPTOR)

REASONS = convert.Enumeration(Reason, pb.DecisionReason.DESCRIPTOR)
_MODES = convert.Enumeration(Mode, pb.DoorMode.DESCRIPTOR)
_LIVENESS_RULES = convert.Enumeration(LivenessRule, pb.LivenessRule.DESCRIPTOR)
_OFFLINE_RULES = convert.Enumeration(OfflineRule, pb.OfflineRule.DESCRIPTOR)
_READER_STATES = {
    True: pb.READER_STATE_ONLINE,
    False: pb.READER_STATE_OFFLINE,
    None: pb.READER_STATE_UNSPECIFIED,
}
_DAYS = convert.Enumeration(Weekday, pb.Weekday.DESCRIPTOR)


@service.rpc(Scope.DECIDE, work=Work.DECIDING, confines_itself=True)
def decide(call: Call, request: pb.DecideRequest) -> pb.DecideResponse:
    frames = Frames(list(request.frames), request.depth_only, request.depth, request.frames_late)
    return _decision(deciding.decide(call, request.door, frames, request.card, request.request_id))


# Only for admins: a trial meets no lockout, so a reader's key could guess through it without end.
@service.rpc(work=Work.MATCHING, confines_itself=True)
def try_door(call: Call, request: pb.TryDoorRequest) -> pb.TryDoorResponse:
    frames = Frames(list(request.frames))
    decision = deciding.decide(call, request.door, frames, request.card, is_trial=True)
    return pb.TryDoorResponse(decision=_decision(decision))


@service.rpc(Scope.DECIDE, work=Work.REPORTING, confines_itself=True)
def report_door(call: Call, request: pb.ReportDoorRequest) -> pb.ReportDoorResponse:
    known = {field.name: up for field, up in request.ListFields() if field.name.endswith("_up")}
    parts = {} if request.stopping else known
    health = Health(not request.stopping, tampered=request.tampered, **parts)
    attempts = [
        reports.OfflineAttempt(x.attempt_id, x.card, x.seconds_ago, x.passed)
        for x in request.attempts
    ]
    rules = Rules.parse(reports.report(call, request.door, health, attempts).rules)
    offline = _OFFLINE_RULES.number(rules.offline)
    return pb.ReportDoorResponse(offline=offline, lockdown=rules.is_locked_down)


@service.rpc(Scope.DECIDE, confines_itself=True)
def report_camera(call: Call, request: pb.ReportCameraRequest) -> pb.ReportCameraResponse:
    reports.report_camera(call, request.door, request.up)
    return pb.ReportCameraResponse()


@service.rpc()
def create_door(call: Call, request: pb.CreateDoorRequest) -> pb.CreateDoorResponse:
    door = doors.create(call, request.door, request.gallery, _changes(request.rules, FieldMask()))
    return pb.CreateDoorResponse(door=_door(call, door))


@service.rpc(confines_itself=True)
def get_door(call: Call, request: pb.GetDoorRequest) -> pb.GetDoorResponse:
    return pb.GetDoorResponse(door=_door(call, doors.get(call, request.door)))


@service.rpc(Scope.AUDIT, confines_itself=True)
def list_doors(call: Call, request: pb.ListDoorsRequest) -> pb.ListDoorsResponse:
    page = doors.page(call, convert.paging(request))
    found = (_door(call, door) for door in page.items)
    return pb.ListDoorsResponse(doors=found, next_page_token=page.next_token)


@service.rpc(confines_itself=True)
def update_door(call: Call, request: pb.UpdateDoorRequest) -> pb.UpdateDoorResponse:
    door = doors.update(
        call, request.door, _changes(request.rules, request.update_mask), request.version
    )
    return pb.UpdateDoorResponse(door=_door(call, door))


@service.rpc(confines_itself=True)
def lock_down(call: Call, request: pb.LockDownRequest) -> pb.LockDownResponse:
    lockdown, names = lockdowns.begin(call, request.doors)
    return pb.LockDownResponse(lockdown_id=lockdown, doors=names)


@service.rpc(confines_itself=True)
def end_lockdown(call: Call, request: pb.EndLockdownRequest) -> pb.EndLockdownResponse:
    ended = lockdowns.end(call, request.lockdown_id)
    return pb.EndLockdownResponse(doors=(_door(call, door) for door in ended))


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
    if changes.get("offline"):
        changes["offline"] = _OFFLINE_RULES.member(rules.offline)
    if "windows" in changes:
        changes["windows"] = tuple(
            Window(tuple(map(_DAYS.member, sorted(set(x.days)))), x.start, x.end, tuple(x.groups))
            for x in rules.windows
        )
    return changes


def _door(call: Call, door: Door) -> pb.Door:
    rules = Rules.parse(door.rules)
    windows = [pb.Window(**{**vars(x), "days": map(_DAYS.number, x.days)}) for x in rules.windows]
    enums = {
        "mode": _MODES.number(rules.mode),
        "liveness": _LIVENESS_RULES.number(rules.liveness),
        "offline": _OFFLINE_RULES.number(rules.offline),
    }
    fields = {**vars(rules), **enums, "windows": windows, "lockdown": rules.is_locked_down}
    locked = is_door_locked_out(rules, door.failures, time.time())
    health, has_model = door.health.at(time.time()), bool(call.services.vision.attack_detector)
    return pb.Door(
        name=door.name,
        gallery=door.gallery,
        lockdowns=fields.pop("lockdowns"),
        rules=pb.DoorRules(**fields),
        locked_until=convert.timestamp(door.failures.until) if locked else None,
        create_time=convert.timestamp(door.created_at),
        reader=_READER_STATES[health.reader_online],
        camera_up=health.camera_up,
        card_reader_up=health.card_reader_up,
        panel_up=health.panel_up,
        tampered=health.tampered,
        checks_liveness=rules.checks_liveness(needs_model=door.needs_model, has_model=has_model),
        version=versions.of(door),
    )
