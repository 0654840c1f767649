"""What doors and retention know of a person."""

from dataclasses import dataclass, replace
from typing import Any, Self

from eigengate.store import text
from eigengate.store.database import Row
from eigengate.store.errors import InvalidText

MAX_GROUPS = 100


@dataclass(frozen=True)
class Details:
    """The fields are those of the protocol's `PersonDetails`."""

    display_name: str = ""
    card: str = ""
    groups: tuple[str, ...] = ()
    valid_from: float | None = None
    valid_until: float | None = None
    consent_reference: str = ""
    consent_until: float | None = None
    card_only: bool = False

    @classmethod
    def of(cls, row: Row) -> Self:
        texts = row.display_name or "", row.card or "", tuple(row.groups or ())
        consent = row.consent_reference or "", row.consent_until
        return cls(*texts, row.valid_from, row.valid_until, *consent, bool(row.card_only))

    def cleaned(self) -> Self:
        start, end = self.valid_from, self.valid_until
        if start is not None and end is not None and end <= start:
            raise InvalidText("INVALID_REQUEST", "valid_until must come after valid_from")
        return replace(
            self,
            display_name=text.clean(self.display_name, "the display name"),
            card=card_number(self.card),
            groups=group_names(self.groups),
            consent_reference=text.clean(self.consent_reference, "the consent reference"),
        )

    def columns(self, person_id: str) -> dict[str, Any]:
        search = text.folded("\n".join([person_id, self.display_name, self.card, *self.groups]))
        # No card is NULL, which a unique index allows many times.
        return {**vars(self), "card": self.card or None, "search_text": search}


def card_number(card: str) -> str:
    """Readers often send a line end or padding with a number."""
    return text.clean(card, "the card number").strip()


def group_names(groups: tuple[str, ...]) -> tuple[str, ...]:
    if len(groups) > MAX_GROUPS:
        raise InvalidText("INVALID_REQUEST", f"{len(groups)} groups; at most {MAX_GROUPS} fit")
    return tuple(sorted({text.name(group, "a group's name") for group in groups}))
