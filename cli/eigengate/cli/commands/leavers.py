"""The people whom an imported file no longer lists."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from eigengate.cli import output
from eigengate.cli.session import bad_input

if TYPE_CHECKING:
    from eigengate.client import Person


def has_expired(person: "Person") -> bool:
    return person.valid_until is not None and person.valid_until <= datetime.now(UTC)


def confirm(leavers: Sequence["Person"], total: int) -> None:
    """Ask before ending their access. Half an export must not lock out half an office unseen."""
    share = f"{len(leavers)} of {output.count(total, 'person', 'people')}"
    if not sys.stdin.isatty():
        raise bad_input(
            f"--expire-missing would end the access of {share}, and there is no terminal "
            "to ask on; add --yes. Nothing was imported"
        )
    if leavers:
        output.confirm(f"End the access of {share}?", yes=False)


def expiries(leavers: Sequence["Person"]) -> list[dict[str, Any]]:
    """Return the rows that end their access now. A start still to come is cleared."""
    now = datetime.now(UTC).replace(microsecond=0)
    return [
        {"person_id": one.person_id, "valid_until": now}
        | ({"valid_from": None} if one.valid_from and one.valid_from >= now else {})
        for one in leavers
    ]
