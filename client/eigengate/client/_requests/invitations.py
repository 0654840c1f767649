"""The requests and replies of enrolment by link."""

from datetime import date
from functools import partial

from eigengate.client import results
from eigengate.client._requests.enums import enum_map
from eigengate.client._requests.replies import read
from eigengate.client._requests.rpc import Page, Request, listing, message, moment, nothing
from eigengate.v1 import invitations_pb2 as pb

_STATE = enum_map(results.InvitationState, pb.InvitationState.DESCRIPTOR)


def create(
    gallery: str, person_id: str, consent_text: str | None, until: date | None
) -> Request[results.NewInvitation]:
    request = message(
        pb.CreateInvitationRequest,
        gallery=gallery,
        person_id=person_id,
        consent_text=consent_text,
        expire_time=moment("until", until),
    )
    return Request("CreateInvitation", request, partial(read, results.NewInvitation))


def page(
    gallery: str, person_id: str | None, state: str | None, token: str
) -> Request[Page[results.Invitation]]:
    return listing(
        "ListInvitations",
        pb.ListInvitationsRequest,
        lambda reply: [read(results.Invitation, one) for one in reply.invitations],
        token,
        gallery=gallery,
        person_id=person_id,
        state=_STATE.to_wire(state, "INVALID_REQUEST"),
    )


def images(gallery: str, invitation_id: int) -> Request[list[bytes]]:
    request = message(pb.GetInvitationRequest, gallery=gallery, invitation_id=invitation_id)
    return Request("GetInvitation", request, lambda reply: list(reply.images), retry_safe=True)


def approve(gallery: str, invitation_id: int, force: bool) -> Request[results.Enrollment]:
    request = message(
        pb.ApproveInvitationRequest, gallery=gallery, invitation_id=invitation_id, force=force
    )
    return Request(
        "ApproveInvitation", request, lambda reply: read(results.Enrollment, reply.enrollment)
    )


def cancel(gallery: str, invitation_id: int) -> Request[None]:
    request = message(pb.CancelInvitationRequest, gallery=gallery, invitation_id=invitation_id)
    return Request("CancelInvitation", request, nothing)
