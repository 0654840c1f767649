"""The requests and replies that concern doors."""

import itertools
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from eigengate.client import _pictures, results
from eigengate.client._pictures import Picture
from eigengate.client._requests.enums import DOOR_MODE, LIVENESS_RULE, OFFLINE_RULE, WEEKDAY
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    MAX_PAYLOAD_BYTES,
    Page,
    Request,
    card_text,
    check_names,
    invalid,
    listing,
    message,
    nothing,
    several,
)
from eigengate.v1 import doors_pb2

_MAX_FRAMES = 8


def _window(window: object) -> doors_pb2.Window:
    if not isinstance(window, results.Window):
        raise invalid(f"windows must hold Window(days, start, end); got {type(window).__name__}")
    days = [WEEKDAY.to_wire(day, "INVALID_REQUEST") for day in several(window.days)]
    groups = several(window.groups)
    return message(doors_pb2.Window, days=days, start=window.start, end=window.end, groups=groups)


def _rules(rules: results.RulesOptions) -> doors_pb2.DoorRules:
    check_names(rules, results.RulesOptions.__annotations__)
    converted = {
        "mode": DOOR_MODE.to_wire(rules.get("mode"), "INVALID_REQUEST"),
        "liveness": LIVENESS_RULE.to_wire(rules.get("liveness"), "INVALID_REQUEST"),
        "offline": OFFLINE_RULE.to_wire(rules.get("offline"), "INVALID_REQUEST"),
        "groups": several(rules.get("groups")),
        "windows": [_window(window) for window in several(rules.get("windows"))],
        "holidays": [str(day) for day in several(rules.get("holidays"))],
    }
    return message(doors_pb2.DoorRules, **{**rules, **converted})


def _door(reply: Any) -> results.DoorInfo:
    return read(results.DoorInfo, reply.door)


def create_door(door: str, gallery: str, rules: results.RulesOptions) -> Request[results.DoorInfo]:
    request = message(doors_pb2.CreateDoorRequest, door=door, gallery=gallery, rules=_rules(rules))
    return Request("CreateDoor", request, _door)


def get_door(door: str) -> Request[results.DoorInfo]:
    return Request("GetDoor", message(doors_pb2.GetDoorRequest, door=door), _door, retry_safe=True)


def list_doors(token: str) -> Request[Page[results.DoorInfo]]:
    return listing(
        "ListDoors",
        doors_pb2.ListDoorsRequest,
        lambda reply: [read(results.DoorInfo, one) for one in reply.doors],
        token,
    )


def update_door(door: str, rules: results.RulesOptions, version: str) -> Request[results.DoorInfo]:
    request = message(
        doors_pb2.UpdateDoorRequest,
        door=door,
        rules=_rules(rules),
        update_mask={"paths": list(rules)},
        version=version,
    )
    return Request("UpdateDoor", request, _door)


def lock_down(doors: Iterable[str] | None) -> Request[results.Lockdown]:
    names = several(doors)
    if doors is not None and not names:
        raise invalid("name at least one door, or pass None for every door")
    request = message(doors_pb2.LockDownRequest, doors=names)
    return Request("LockDown", request, partial(read, results.Lockdown))


def end_lockdown(lockdown_id: str) -> Request[list[results.DoorInfo]]:
    request = message(doors_pb2.EndLockdownRequest, lockdown_id=lockdown_id)
    return Request(
        "EndLockdown", request, lambda reply: [read(results.DoorInfo, one) for one in reply.doors]
    )


def list_admitted(door: str, token: str) -> Request[Page[results.Person]]:
    return listing(
        "ListAdmitted",
        doors_pb2.ListAdmittedRequest,
        lambda reply: [read(results.Person, one) for one in reply.people],
        token,
        door=door,
    )


def delete_door(door: str) -> Request[None]:
    return Request("DeleteDoor", message(doors_pb2.DeleteDoorRequest, door=door), nothing)


def report_camera(door: str, up: bool) -> Request[None]:
    request = message(doors_pb2.ReportCameraRequest, door=door, up=up)
    return Request("ReportCamera", request, nothing, retry_safe=True)


def report(
    door: str,
    health: results.DoorHealth,
    attempts: Iterable[results.OfflineAttempt],
    stopping: bool,
    timeout: float,
) -> Request[results.OfflineRules]:
    given = {**asdict(health), "attempts": [*map(asdict, attempts)], "stopping": stopping}
    request = message(doors_pb2.ReportDoorRequest, door=door, **given)
    parse = partial(read, results.OfflineRules)
    return Request("ReportDoor", request, parse, retry_safe=True, timeout=timeout)


def decide(
    door: str,
    frames: Picture | Iterable[Picture],
    depth_only: Iterable[int],
    card: str | None,
    request_id: str | None,
    timeout: float,
    **flags: bool,
) -> Request[results.Decision]:
    some = itertools.islice(_pictures.each(frames), _MAX_FRAMES + 1)
    images = [_pictures.encode(frame) for frame in some]
    if len(images) > _MAX_FRAMES or sum(map(len, images)) > MAX_PAYLOAD_BYTES:
        raise invalid(f"a decision takes at most {_MAX_FRAMES} frames, of 64 MiB in all")
    request = message(
        doors_pb2.DecideRequest,
        door=door,
        frames=images,
        depth_only=depth_only,
        card=card_text(card),
        request_id=request_id or uuid.uuid4().hex,
        **flags,
    )
    return Request(
        "Decide", request, partial(read, results.Decision), retry_safe=True, timeout=timeout
    )
