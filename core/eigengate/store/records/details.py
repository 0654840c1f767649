"""What doors and retention know of a person."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

from eigengate.store import text
from eigengate.store.database import Row
from eigengate.store.errors import InvalidText

MAX_GROUPS = 100
MAX_CARDS = 10
# HR systems write a day of this year for "no end". A day less covers every time zone.
_NO_END = datetime(9998, 12, 31, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Details:
    """The protocol's `PersonDetails` and `Person` explain the fields.

    held: every card in order, with the `blocked_cards` in the places that they return to.
    """

    display_name: str = ""
    held: tuple[str, ...] = ()
    blocked_cards: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    valid_from: float | None = None
    valid_until: float | None = None
    consent_reference: str = ""
    consent_until: float | None = None
    card_only: bool = False
    suspended: bool = False
    consent_withdrawn: bool = False

    @classmethod
    def of(cls, row: Row, held: tuple[str, ...], blocked: tuple[str, ...]) -> Self:
        access = tuple(row.groups or ()), row.valid_from, row.valid_until
        consent = row.consent_reference or "", row.consent_until
        states = bool(row.card_only), row.suspended, row.consent_withdrawn
        return cls(row.display_name or "", held, blocked, *access, *consent, *states)

    @property
    def cards(self) -> tuple[str, ...]:
        """The cards that work."""
        return tuple(card for card in self.held if card not in self.blocked_cards)

    @property
    def card(self) -> str:
        return next(iter(self.cards), "")

    def with_cards(self, cards: Iterable[str]) -> Self:
        """With these as the cards that work. Blocked ones stay, and stay blocked."""
        held = [card for card in card_numbers(cards) if card not in self.blocked_cards]
        for card in self.blocked_cards:
            held.insert(self.held.index(card), card)
        return replace(self, held=tuple(held))

    def has_ended(self, now: float) -> bool:
        return self.valid_until is not None and self.valid_until <= now

    def cleaned(self) -> Self:
        if (count := len(self.cards)) > MAX_CARDS:
            raise InvalidText("INVALID_REQUEST", f"{count} cards; at most {MAX_CARDS} fit")
        return replace(
            self,
            display_name=text.clean(self.display_name, "the display name"),
            groups=group_names(self.groups),
            valid_until=_end(self.valid_until),
            consent_reference=text.clean(self.consent_reference, "the consent reference"),
            consent_until=_end(self.consent_until),
        )

    def fields(self) -> dict[str, Any]:
        """By the names that users know."""
        first = {"display_name": self.display_name, "card": self.card, "cards": self.cards}
        shown = first | vars(self)
        del shown["held"]
        return shown

    def columns(self, person_id: str) -> dict[str, Any]:
        search = text.folded("\n".join([person_id, self.display_name, *self.held, *self.groups]))
        values = {
            **vars(self),
            "search_text": search,
            "sort_text": text.sortable(self.display_name, person_id),
        }
        del values["held"], values["blocked_cards"]
        return values


@dataclass(frozen=True)
class Imported:
    """The cards and groups that imports last gave someone, which are all that one may replace.

    Until an import gives `cards`, it replaces their first card.
    """

    is_listed: bool = False
    cards: tuple[str, ...] | None = None
    groups: tuple[str, ...] = ()

    @classmethod
    def of(cls, row: Row) -> Self:
        cards = None if row.imported_cards is None else tuple(row.imported_cards)
        return cls(row.imported, cards, tuple(row.imported_groups or ()))

    def columns(self) -> dict[str, Any]:
        lists = {"imported_cards": self.cards, "imported_groups": self.groups}
        return {"imported": self.is_listed, **lists}


def _end(moment: float | None) -> float | None:
    return None if moment is None or moment >= _NO_END else moment


def card_number(card: str) -> str:
    """Readers often send a line end or padding with a number."""
    return text.clean(card, "the card number").strip()


def card_numbers(cards: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(card_number, cards))))


def group_names(groups: tuple[str, ...]) -> tuple[str, ...]:
    if len(groups) > MAX_GROUPS:
        raise InvalidText("INVALID_REQUEST", f"{len(groups)} groups; at most {MAX_GROUPS} fit")
    return tuple(sorted({text.name(group, "a group's name") for group in groups}))
