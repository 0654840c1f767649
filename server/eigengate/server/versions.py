"""Versions, by which an update that rests on an old reading is refused.

A version is a digest of what can be edited, so it needs no storage and every server agrees on it.
"""

import hashlib
import json

from eigengate.server.errors import WrongState
from eigengate.store.records.doors import Door
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.people import Person


def of(record: Person | Door | Gallery) -> str:
    match record:
        case Person():
            editable = vars(record.details)
        case Door():
            editable = dict(record.rules)
        case Gallery():
            editable = vars(record.settings)
    # The time tells a record from a later one of the same name.
    text = json.dumps([record.created_at, editable], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def check(record: Person | Door | Gallery, version: str) -> None:
    """Call it under the record's lock. An empty version passes."""
    if version and version != of(record):
        kind = type(record).__name__.lower()
        raise WrongState("OUTDATED", f"the {kind} has changed since that version was read")
