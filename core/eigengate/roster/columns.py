"""Which columns of a table of people hold which of their details."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from eigengate.roster.errors import Setting, TableError

_OWN = {
    "person_id": "personid|person|id",
    "display_name": "displayname|name|fullname",
    "card": "card(number|no|id)?|badge(number)?",
    "groups": "groups?",
    "valid_from": "validfrom",
    "valid_until": "valid(until|to)",
    "consent_reference": "consentref(erence)?",
    "consent_until": "consentuntil",
    "status": "status",
}
# These count only in a table that has none of the field's own headings.
_OF_HR = {
    "person_id": "(employee|emp|staff|personnel|payroll|worker|person)(no|nr|num|number|id|code|#)",
    "display_name": "(employee|staff|worker)name",
    "card": "(badge|(access|key)?card|fob)(no|nr|num|number|id)?",
    "groups": "departments?|dept|departmentname|accessgroups?",
    "valid_from": "(employment|contract)?start(date)?|(hire|joining)date|dateof(hire|joining)",
    "valid_until": "(employment|contract)?end(date)?|(leaving|termination|expiry)date"
    "|dateofleaving|last(working)?day",
    "status": "(employment|employee|staff|worker|contract)status|(is)?active",
}
_MAX_JOINED = 100
_FIRST_NAME = "(first|given|fore)names?"
_LAST_NAME = "(last|family|sur)name"


@dataclass(frozen=True)
class Columns:
    """The headings that the user chose for each field, and those to leave out.

    A field that was chosen with no heading is not read.
    """

    chosen: dict[str, list[str]]
    ignored: Sequence[str]

    @classmethod
    def of(cls, choices: Iterable[tuple[str, Sequence[str]]], ignored: Sequence[str] = ()) -> Self:
        """Check the headings that were given for each field."""
        chosen: dict[str, list[str]] = {}
        for name, headings in choices:
            if not (field := _own_field(name)):
                raise TableError(f"{name!r} is no field; the fields are {', '.join(_OWN)}")
            chosen.setdefault(field, []).extend(headings)
            if len(chosen[field]) > (_MAX_JOINED if field in ("display_name", "groups") else 1):
                raise TableError(f"{field} cannot take {len(chosen[field])} columns")
        if chosen.get("person_id") == []:
            raise TableError("person_id needs a column")
        return cls(chosen, ignored)

    def ids(self, header: list[str]) -> list[str]:
        """Return the columns that may hold the id. A line with none is not the header."""
        if "person_id" in self.chosen:
            return [one for one in header if _key(one) == _key(self.chosen["person_id"][0])]
        return _known("person_id", self._free(header))

    def fields(self, header: list[str]) -> dict[str, list[str]]:
        """Return the columns of each field that has any."""
        fields = {}
        for field in _OWN:
            if field in self.chosen:
                if headings := self.chosen[field]:
                    fields[field] = [_find(heading, header) for heading in headings]
                continue
            free = self._free(header)
            found = _known(field, free)
            if len(found) > 1:
                message = f"the columns {' and '.join(map(repr, found))} both look like {field}"
                raise TableError(message, Setting.COLUMN, header)
            if found := _name(found, free) if field == "display_name" else found:
                fields[field] = found
        return fields

    def is_ignored(self, heading: str) -> bool:
        field = _own_field(heading)
        return field != "person_id" and any(
            _key(one) == _key(heading) or (field and field == _own_field(one))
            for one in self.ignored
        )

    def _free(self, header: list[str]) -> list[str]:
        taken = {_key(one) for headings in self.chosen.values() for one in headings}
        return [one for one in header if _key(one) not in taken and not self.is_ignored(one)]


def _key(heading: str) -> str:
    # A tab stays, so that a line of tab-separated headings is not taken for one heading.
    return re.sub(r"[^\S\t]|[_.:*-]", "", unicodedata.normalize("NFKC", heading).casefold())


def _matching(pattern: str, header: list[str]) -> list[str]:
    return [one for one in header if re.fullmatch(f"#?({pattern})#?", _key(one))]


def _own_field(heading: str) -> str | None:
    return next((field for field, own in _OWN.items() if _matching(own, [heading])), None)


def _known(field: str, header: list[str]) -> list[str]:
    return _matching(_OWN[field], header) or _matching(_OF_HR.get(field, _OWN[field]), header)


def _name(whole: list[str], header: list[str]) -> list[str]:
    first, last = _matching(_FIRST_NAME, header)[:1], _matching(_LAST_NAME, header)[:1]
    if bool(first) != bool(last) and (other := _matching("name", whole)):
        # Beside only one half of a name, "Name" is the other half.
        return (first or other) + (last or other)
    return whole or first + last


def _find(heading: str, header: list[str]) -> str:
    for one in header:
        if _key(one) == _key(heading):
            return one
    message = f"no column is headed {heading!r}; there are {', '.join(header)}"
    raise TableError(message, Setting.COLUMN, header)
