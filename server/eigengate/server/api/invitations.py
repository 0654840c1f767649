"""InvitationService."""

from eigengate.server.api import convert, recognition
from eigengate.server.api.service import Service, Work
from eigengate.server.call import Call
from eigengate.server.galleries import invitations
from eigengate.store.records.invitations import Invitation, State
from eigengate.store.records.keys import Scope
from eigengate.v1 import invitations_pb2 as pb

service = Service(pb.DESCRIPTOR)

_STATES = convert.Enumeration(State, pb.InvitationState.DESCRIPTOR)
# With room for Base64.
_MOST_BYTES = invitations.MOST_PICTURES * invitations.MOST_PICTURE_BYTES * 3 // 2


@service.rpc(Scope.ENROL)
def create_invitation(
    call: Call, request: pb.CreateInvitationRequest
) -> pb.CreateInvitationResponse:
    until = convert.seconds(request.expire_time) if request.HasField("expire_time") else None
    whom = request.gallery, request.person_id
    new, token = invitations.create(call, *whom, request.consent_text, until)
    return pb.CreateInvitationResponse(invitation=_invitation(new), path=f"join.html#{token}")


@service.rpc(Scope.ENROL)
def list_invitations(call: Call, request: pb.ListInvitationsRequest) -> pb.ListInvitationsResponse:
    state = _STATES.member(request.state) if request.state else None
    page = invitations.page(
        call, request.gallery, request.person_id, state, convert.paging(request)
    )
    return pb.ListInvitationsResponse(
        invitations=map(_invitation, page.items), next_page_token=page.next_token
    )


@service.rpc(Scope.ENROL)
def get_invitation(call: Call, request: pb.GetInvitationRequest) -> pb.GetInvitationResponse:
    invitation, images = invitations.get(call, request.gallery, request.invitation_id)
    return pb.GetInvitationResponse(invitation=_invitation(invitation), images=images)


@service.rpc(Scope.ENROL, work=Work.ENROLLING)
def approve_invitation(
    call: Call, request: pb.ApproveInvitationRequest
) -> pb.ApproveInvitationResponse:
    done = invitations.approve(call, request.gallery, request.invitation_id, force=request.force)
    return pb.ApproveInvitationResponse(enrollment=recognition.enrollment(done))


@service.rpc(Scope.ENROL)
def cancel_invitation(
    call: Call, request: pb.CancelInvitationRequest
) -> pb.CancelInvitationResponse:
    invitations.cancel(call, request.gallery, request.invitation_id)
    return pb.CancelInvitationResponse()


@service.by_link(Work.RECORDS)
def open_invitation(call: Call, request: pb.OpenInvitationRequest) -> pb.OpenInvitationResponse:
    assert call.invitation
    return pb.OpenInvitationResponse(consent_text=call.invitation.consent_text)


@service.by_link(Work.ENROLLING, _MOST_BYTES)
def accept_invitation(
    call: Call, request: pb.AcceptInvitationRequest
) -> pb.AcceptInvitationResponse:
    rejected, left = invitations.accept(call, request.images)
    return pb.AcceptInvitationResponse(
        rejected=map(recognition.rejection, rejected), attempts_left=left
    )


@service.by_link(Work.RECORDS)
def decline_invitation(
    call: Call, request: pb.DeclineInvitationRequest
) -> pb.DeclineInvitationResponse:
    invitations.decline(call)
    return pb.DeclineInvitationResponse()


def _invitation(one: Invitation) -> pb.Invitation:
    return pb.Invitation(
        invitation_id=one.id,
        person_id=one.person_id,
        display_name=one.display_name or "",
        state=_STATES.number(one.state),
        consent_text=one.consent_text,
        create_time=convert.timestamp(one.created_at),
        expire_time=convert.timestamp(one.expires_at),
        answer_time=convert.optional_timestamp(one.answered_at),
    )
