"""The requests and replies of the audit trail and of webhooks."""

from collections.abc import Iterable
from datetime import UTC, date
from functools import partial
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from eigengate.client import results
from eigengate.client._requests.enums import EVENT_KIND
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import (
    Page,
    Request,
    check_names,
    invalid,
    listing,
    message,
    moment,
    nothing,
    several,
)
from eigengate.v1 import audit_pb2, webhooks_pb2
from eigengate.v1.times import to_utc

Watched: TypeAlias = tuple[results.Event | None, int]
"""An event, or None for a heartbeat, and the cursor after it."""


def _kinds(kinds: Iterable[str] | None) -> list[int]:
    return [EVENT_KIND.to_wire(kind, "INVALID_REQUEST") for kind in several(kinds)]


def event_filter(filters: results.EventFilter) -> audit_pb2.EventFilter:
    check_names(filters, results.EventFilter.__annotations__)
    times = {name: moment(name, filters.get(name)) for name in ("since", "until")}
    return message(
        audit_pb2.EventFilter, **{**filters, **times, "kinds": _kinds(filters.get("kinds"))}
    )


def list_events(
    wanted: audit_pb2.EventFilter, newest_first: bool, token: str
) -> Request[Page[results.Event]]:
    return listing(
        "ListEvents",
        audit_pb2.ListEventsRequest,
        lambda reply: [read(results.Event, one) for one in reply.events],
        token,
        filter=wanted,
        newest_first=newest_first,
    )


def _watched(reply: audit_pb2.WatchEventsResponse) -> Watched:
    return read(results.Event, reply.event) if reply.HasField("event") else None, reply.cursor


def watch_events(wanted: audit_pb2.EventFilter, after: int | None) -> Request[Watched]:
    request = message(audit_pb2.WatchEventsRequest, filter=wanted, after=after)
    return Request("WatchEvents", request, _watched, retry_safe=True)


def create_webhook(
    url: str, kinds: Iterable[str], gallery: str | None, allow_plaintext: bool
) -> Request[results.NewWebhook]:
    request = message(
        webhooks_pb2.CreateWebhookRequest,
        url=url,
        kinds=_kinds(kinds),
        gallery=gallery,
        allow_plaintext=allow_plaintext,
    )
    return Request("CreateWebhook", request, partial(read, results.NewWebhook))


def list_webhooks(token: str) -> Request[Page[results.Webhook]]:
    return listing(
        "ListWebhooks",
        webhooks_pb2.ListWebhooksRequest,
        lambda reply: [read(results.Webhook, one) for one in reply.webhooks],
        token,
    )


def delete_webhook(webhook_id: str) -> Request[None]:
    request = message(webhooks_pb2.DeleteWebhookRequest, webhook_id=webhook_id)
    return Request("DeleteWebhook", request, nothing)


def list_attendance(
    wanted: audit_pb2.EventFilter, time_zone: str, token: str
) -> Request[Page[results.Attendance]]:
    return listing(
        "ListAttendance",
        audit_pb2.ListAttendanceRequest,
        lambda reply: [read(results.Attendance, one) for one in reply.attendance],
        token,
        filter=wanted,
        time_zone=time_zone,
    )


def _lines(reply: Any) -> list[str]:
    return list(reply.lines)


def export_events(wanted: audit_pb2.EventFilter, token: str) -> Request[Page[str]]:
    return listing("ExportEvents", audit_pb2.ExportEventsRequest, _lines, token, filter=wanted)


def export_attendance(
    wanted: audit_pb2.EventFilter, time_zone: str, token: str
) -> Request[Page[str]]:
    kind = audit_pb2.ExportAttendanceRequest
    return listing("ExportAttendance", kind, _lines, token, filter=wanted, time_zone=time_zone)


def attendance_filter(filters: results.EventFilter, time_zone: str) -> audit_pb2.EventFilter:
    """Its dates are days in that zone."""
    try:
        zone = UTC if time_zone == "UTC" else ZoneInfo(time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise invalid(f"{time_zone!r} is no time zone; give one such as Europe/Paris") from error
    dated = {name: x for name, x in filters.items() if isinstance(x, date)}
    moments: Any = {**filters, **{name: to_utc(name, x, zone) for name, x in dated.items()}}
    return event_filter(moments)
