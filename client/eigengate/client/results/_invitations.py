"""Enrolment by link."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto


class InvitationState(StrEnum):
    """How far an invitation has come. The pictures of one that is `ACCEPTED` await approval."""

    OPEN = auto()
    ACCEPTED = auto()
    DECLINED = auto()
    APPROVED = auto()
    CANCELLED = auto()
    EXPIRED = auto()


@dataclass(frozen=True, slots=True)
class Invitation:
    """`answer_time` is when its holder accepted the `consent_text`, or declined."""

    invitation_id: int
    person_id: str
    display_name: str | None
    state: InvitationState
    consent_text: str
    create_time: datetime
    expire_time: datetime
    answer_time: datetime | None


@dataclass(frozen=True, slots=True)
class NewInvitation:
    """An invitation with its link, as a `path` to put after the console's address."""

    invitation: Invitation
    path: str = field(repr=False)
