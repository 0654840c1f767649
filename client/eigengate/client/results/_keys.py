"""API keys."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto


class Scope(StrEnum):
    """What a key may do. `ADMIN` may do everything."""

    IDENTIFY = auto()
    ENROL = auto()
    DECIDE = auto()
    AUDIT = auto()
    ADMIN = auto()


@dataclass(frozen=True, slots=True)
class Key:
    """An API key without its secret. Empty `galleries` or `doors` means all of them."""

    key_id: str
    name: str
    scopes: list[Scope]
    galleries: list[str]
    create_time: datetime
    revoke_time: datetime | None
    door: str | None
    expire_time: datetime | None
    doors: list[str] = field(default_factory=list)
    operator: str | None = None
    calls_per_second: float | None = None


@dataclass(frozen=True, slots=True)
class NewKey:
    """A key with its secret, which the server does not keep."""

    key: Key
    secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Sealing:
    """The key that seals stored data. While `pending`, some may be under an earlier one or none."""

    key_id: str
    pending: bool
